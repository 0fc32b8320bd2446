// What is done to the engine after the optimiser.
import { readFile, writeFile } from "node:fs/promises";
import loadWabt from "wabt";
import { orderFunctions } from "./order-functions.js";
import { padCalls } from "./pad-calls.js";

const FILE = "dist/engine.wasm";
const FEATURES = { exceptions: true };

const wabt = await loadWabt();
const linked = wabt.readWasm(await readFile(FILE), FEATURES);
linked.generateNames();
linked.applyNames();
const text = orderFunctions(padCalls(linked.toText({})));
await writeFile(FILE, wabt.parseWat(FILE, text, FEATURES).toBinary({}).buffer);
