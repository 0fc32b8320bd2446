// Works around a fault in the WebAssembly interpreter of Safari 26 (WebKit's bugs 299629 and 305148).
// It takes an exception from `call_indirect` to come from the next instruction, and so picks the wrong
// handler if a `try` starts or ends there. A `nop` is put between the two. This must follow the
// optimiser, which would remove it.
const AT_A_BOUNDARY = /^ *call_indirect .*\n(?= *(try|catch|catch_all|delegate)\b)/gm;

/** @param {string} module In WebAssembly's text format. */
export function padCalls(module) {
  return module.replace(AT_A_BOUNDARY, "$&nop\n");
}
