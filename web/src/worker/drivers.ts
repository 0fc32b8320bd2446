// The devices that the engine can drive.
import { type Description, type Id, NumberedDevices } from "../devices/numbered.js";
import { WebGl } from "../devices/webgl/device.js";
import type { Driver } from "../engine.js";
import { localPeer, type Peer } from "../peer.js";
import { driverOf } from "./driver.js";

/** A WebGPU device stays in the page, which shares its buffers. WebGL2 has no such tie. */
export class Drivers {
  readonly #inPage = new Map<Id, Driver>();
  readonly #here = new Map<Id, Driver>();
  readonly #devices = new NumberedDevices();
  #webgl?: { gpu: WebGl; device: Description };

  constructor(private readonly page: Peer<NumberedDevices>) {}

  /** The same one, until it is lost. */
  openWebGl(powerPreference?: WebGLPowerPreference): Description {
    if (!this.#webgl || this.#webgl.gpu.lost) {
      const gpu = new WebGl(powerPreference);
      this.#webgl = { gpu, device: this.#devices.add(gpu) };
    }
    return this.#webgl.device;
  }

  of(device: Description): Driver {
    const [drivers, peer] =
      device.backend === "webgpu"
        ? [this.#inPage, this.page]
        : [this.#here, localPeer(this.#devices)];
    const driver = drivers.get(device.id) ?? driverOf(device, peer);
    drivers.set(device.id, driver);
    return driver;
  }
}
