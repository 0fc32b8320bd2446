export default {
  base: "./",
  resolve: { alias: [{ find: /^onnxruntime-(web|common)(\/.*)?$/, replacement: "tilewright" }] },
  build: { rollupOptions: { input: ["index.html", "transformers.html"] } },
};
