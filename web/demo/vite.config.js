export default {
  base: "./", // Any folder of any static host can serve the page.
  build: { license: { fileName: "LICENSES.md" } },
};
