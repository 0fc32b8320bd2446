// The script of the engine's worker.
import type { NumberedDevices } from "../devices/numbered.js";
import { type Peer, type Port, remotePeer } from "../peer.js";
import { Service } from "./service.js";

const service = new Service((method, ...given) => page(method, ...given));
const page: Peer<NumberedDevices> = remotePeer(globalThis as unknown as Port, service);
