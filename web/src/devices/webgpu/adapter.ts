// Getting a GPUDevice, and saying what it can do.
import { messageOf, TilewrightError } from "../../error.js";
import { type Capabilities, type DeviceInfo, MOST_BINDINGS } from "../gpu.js";

const FEATURES = ["subgroups", "timestamp-query"] as const;
const LIMITS = [
  "maxBufferSize",
  "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX",
  "maxComputeWorkgroupStorageSize",
  "maxComputeWorkgroupsPerDimension",
  "maxStorageBufferBindingSize",
  "maxStorageBuffersPerShaderStage",
] as const;

export async function requestDevice(powerPreference?: GPUPowerPreference): Promise<GPUDevice> {
  if (!globalThis.navigator?.gpu) {
    const reason = globalThis.isSecureContext ? "this browser lacks it" : "it needs HTTPS";
    throw new TilewrightError("no_device", `there is no WebGPU: ${reason}`);
  }
  const adapter = await navigator.gpu.requestAdapter({ powerPreference });
  if (!adapter) throw new TilewrightError("no_device", "WebGPU has no adapter");
  try {
    return await adapter.requestDevice({
      requiredFeatures: FEATURES.filter((feature) => adapter.features.has(feature)),
      requiredLimits: Object.fromEntries(LIMITS.map((limit) => [limit, adapter.limits[limit]])),
    });
  } catch (error) {
    throw new TilewrightError(
      "no_device",
      `WebGPU could not open its adapter: ${messageOf(error)}`,
    );
  }
}

export function infoOf(device: GPUDevice): DeviceInfo {
  const about = device.adapterInfo;
  return {
    backend: "webgpu",
    name: about?.description || `${about?.vendor ?? ""} ${about?.architecture ?? ""}`.trim(),
    software: about?.isFallbackAdapter ?? false,
    gpuDevice: device,
  };
}

export function capabilitiesOf({ limits, features, adapterInfo }: GPUDevice): Capabilities {
  // WebGPU cannot pin a subgroup size, so subgroups are of use only where it never varies.
  const fixedSubgroups =
    features.has("subgroups") && adapterInfo.subgroupMinSize === adapterInfo.subgroupMaxSize;
  const bindingBytes = Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize);
  return {
    workgroups: true,
    maxInvocations: Math.min(
      limits.maxComputeInvocationsPerWorkgroup,
      limits.maxComputeWorkgroupSizeX,
    ),
    maxGroups: Math.min(limits.maxComputeWorkgroupsPerDimension, 2 ** 31 - 1),
    sharedBytes: limits.maxComputeWorkgroupStorageSize,
    subgroupSize: fixedSubgroups ? adapterInfo.subgroupMinSize : 0,
    maxBindings: Math.min(limits.maxStorageBuffersPerShaderStage, MOST_BINDINGS),
    maxBindingBytes: bindingBytes - (bindingBytes % 16),
    maxBufferBytes: limits.maxBufferSize,
    computeUnits: adapterInfo?.vendor === "nvidia" ? 64 : 16,
  };
}
