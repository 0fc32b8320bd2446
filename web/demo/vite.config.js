// Relative addresses let any folder of any static host serve the page.
export default { base: "./", worker: { format: "es" } };
