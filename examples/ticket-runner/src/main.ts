import { resolve } from "node:path";
import { throughFilter } from "./through-filter.js";
import { throughWrapper } from "./through-wrapper.js";
import { handleTicket } from "./ticket.js";

const WAYS_IN = new Map([
  ["wrapper", throughWrapper],
  ["filter", throughFilter],
]);

const [way = "", workspace, ticket, ...questions] = process.argv.slice(2);
const run = WAYS_IN.get(way);
if (!run || !workspace || !ticket) {
  console.error("usage: npm start -- wrapper|filter WORKSPACE TICKET [QUESTION...]");
  process.exit(2);
}
try {
  await handleTicket(run, resolve(workspace), ticket, questions);
} catch (error) {
  console.error(String(error));
  process.exitCode = 1;
}
