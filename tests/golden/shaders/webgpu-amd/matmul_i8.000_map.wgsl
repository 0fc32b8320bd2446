// map
@group(0) @binding(0) var<storage, read_write> buffer0: array<vec2u>;
@group(0) @binding(1) var<storage, read> buffer1: array<u32>;

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  let local_1 = i32(local);
  let item_0 = i32(group.x) * 128i + local_1;
  if (item_0 >= 64i) { return; }
  let i_2 = (i32(u32(item_0) % u32(4i))) * 32i;
  let i_3 = i32(u32(item_0) / u32(16i));
  let t_4 = buffer1[i_2 + i_3];
  let t_5 = u32((i32(u32(i32(u32(item_0) / u32(4i))) % u32(4i))) * 8i);
  let t_6 = buffer1[i_2 + i_3 + 4i];
  let t_7 = (bitcast<u32>((bitcast<i32>(t_4 >> t_5) << 24u) >> 24u) & 255u) | ((bitcast<u32>((bitcast<i32>(t_6 >> t_5) << 24u) >> 24u) & 255u) << 8u);
  let t_8 = buffer1[i_2 + i_3 + 8i];
  let t_9 = buffer1[i_2 + i_3 + 12i];
  let t_10 = (t_7 | ((bitcast<u32>((bitcast<i32>(t_8 >> t_5) << 24u) >> 24u) & 255u) << 16u)) | ((bitcast<u32>((bitcast<i32>(t_9 >> t_5) << 24u) >> 24u) & 255u) << 24u);
  let t_11 = buffer1[i_2 + i_3 + 16i];
  let t_12 = buffer1[i_2 + i_3 + 20i];
  let t_13 = (bitcast<u32>((bitcast<i32>(t_11 >> t_5) << 24u) >> 24u) & 255u) | ((bitcast<u32>((bitcast<i32>(t_12 >> t_5) << 24u) >> 24u) & 255u) << 8u);
  let t_14 = buffer1[i_2 + i_3 + 24i];
  let t_15 = buffer1[i_2 + i_3 + 28i];
  let t_16 = (t_13 | ((bitcast<u32>((bitcast<i32>(t_14 >> t_5) << 24u) >> 24u) & 255u) << 16u)) | ((bitcast<u32>((bitcast<i32>(t_15 >> t_5) << 24u) >> 24u) & 255u) << 24u);
  buffer0[item_0] = vec2u(t_10, t_16);
}
