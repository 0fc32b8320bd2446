/** An edge detector, and a picture of tiles for it. */
export async function sampleFiles(): Promise<File[]> {
  const response = await fetch("edges.onnx");
  if (!response.ok)
    throw new Error(`Cannot fetch the sample: the server answered ${response.status}.`);
  return [new File([await response.blob()], "edges.onnx"), await drawTiles()];
}

async function drawTiles(): Promise<File> {
  const [columns, rows, side] = [8, 4, 64];
  const colours = ["#0f8b8d", "#f6efe0", "#ec9a29", "#143642", "#7cc6c7"];
  const canvas = new OffscreenCanvas(columns * side, rows * side);
  const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  for (let tile = 0; tile < columns * rows; tile++) {
    const [x, y] = [(tile % columns) * side, Math.floor(tile / columns) * side];
    const corner = (tile * tile + Math.floor(tile / 3)) % 4;
    context.fillStyle = colours[tile % colours.length];
    context.fillRect(x, y, side, side);
    context.fillStyle = colours[(tile + 3) % colours.length];
    context.beginPath();
    context.roundRect(x, y, side, side, [0, 0, 0, 0].with(corner, side));
    context.fill();
  }
  return new File([await canvas.convertToBlob()], "tiles.png", { type: "image/png" });
}
