enable subgroups;
enable subgroup_size_control;
enable chromium_experimental_subgroup_matrix;
diagnostic(off, chromium.subgroup_matrix_uniformity);
diagnostic(off, subgroup_uniformity);

// contraction
@group(0) @binding(0) var<storage, read_write> buffer0: array<u32>;
@group(0) @binding(1) var<storage, read> buffer1: array<vec4u>;
@group(0) @binding(2) var<storage, read> buffer2: array<vec4u>;
@group(0) @binding(3) var<storage, read> buffer3: array<vec4u>;
var<workgroup> tiles_2: array<vec4u, 160>;

@compute @workgroup_size(64)
@subgroup_size(32)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(subgroup_id) subgroup: u32, @builtin(subgroup_invocation_id) lane: u32) {
  let local_1 = i32(min(subgroup * 32u + lane, 63u));
  let group_0 = i32(group.x);
  let hidden_zero_16 = group.z;
  var sum_3 = subgroup_matrix_result<i32, 16, 16>();
  var fetched_4 = 0u;
  var fetched_5 = 0u;
  var fetched_6 = 0u;
  var fetched_7 = 0u;
  var fetched_8 = 0u;
  var fetched_9 = 0u;
  var fetched_10 = 0u;
  var fetched_11 = 0u;
  let i_17 = i32(u32(local_1) / u32(2i));
  let t_18 = i_17 < 16i;
  if (t_18) {
    let i_19 = i32(u32(local_1) % u32(2i));
    let i_20 = (min(i_17, 15i) * 2i) + i_19;
    let t_21 = buffer1[i_20];
    fetched_4 = t_21.x ^ 2155905152u;
    fetched_5 = t_21.y ^ 2155905152u;
    fetched_6 = t_21.z ^ 2155905152u;
    fetched_7 = t_21.w ^ 2155905152u;
  }
  if (t_18) {
    let i_22 = i32(u32(local_1) % u32(2i));
    let i_23 = (min(i_17, 15i) * 2i) + i_22;
    let t_24 = buffer2[i_23];
    fetched_8 = t_24.x;
    fetched_9 = t_24.y;
    fetched_10 = t_24.z;
    fetched_11 = t_24.w;
  }
  if (t_18) {
    let i_25 = i32(u32(local_1) % u32(2i));
    let i_26 = i_17 * 3i;
    tiles_2[i_25 + i_26] = vec4u(fetched_4, fetched_5, fetched_6, fetched_7);
  }
  if (t_18) {
    let i_27 = i32(u32(local_1) % u32(2i));
    let i_28 = i_17 * 3i;
    tiles_2[i_27 + i_28 + 48i] = vec4u(fetched_8, fetched_9, fetched_10, fetched_11);
  }
  workgroupBarrier();
  let i_29 = i32(u32(local_1) / u32(32i));
  var a_12 = subgroupMatrixLoad<subgroup_matrix_left<i8, 16, 16>, row_major>(&tiles_2, i_29, 3i);
  var b_13 = subgroupMatrixLoad<subgroup_matrix_right<i8, 16, 16>, col_major>(&tiles_2, i_29 + 48i, 3i);
  sum_3 = subgroupMatrixMultiplyAccumulate(a_12, b_13, sum_3);
  workgroupBarrier();
  subgroupMatrixStore<row_major>(&tiles_2, i_29 * 80i, sum_3, 5i);
  workgroupBarrier();
  let i_30 = i32(u32(local_1) % u32(4i));
  let i_31 = (i32(u32(local_1) / u32(4i))) * 5i;
  let s_14 = tiles_2[i_30 + i_31];
  let s_15 = tiles_2[i_30 + i_31 + 80i];
  let t_32 = buffer3[i_30];
  let t_33 = bitcast<u32>(f32((bitcast<i32>(s_14.x) + bitcast<i32>(s_15.x)) - (-125i * bitcast<i32>(t_32.x))) * 0.010000001f);
  let t_34 = (bitcast<i32>(min(max(bitcast<f32>(t_33 + hidden_zero_16) * 10f, -3f), 252f) + 1.2582912e+07f) - 1262485504i) + 3i;
  let t_35 = bitcast<u32>(f32((bitcast<i32>(s_14.y) + bitcast<i32>(s_15.y)) - (-125i * bitcast<i32>(t_32.y))) * 0.010000001f);
  let t_36 = (bitcast<i32>(min(max(bitcast<f32>(t_35 + hidden_zero_16) * 10f, -3f), 252f) + 1.2582912e+07f) - 1262485504i) + 3i;
  let t_37 = bitcast<u32>(f32((bitcast<i32>(s_14.z) + bitcast<i32>(s_15.z)) - (-125i * bitcast<i32>(t_32.z))) * 0.010000001f);
  let t_38 = (bitcast<i32>(min(max(bitcast<f32>(t_37 + hidden_zero_16) * 10f, -3f), 252f) + 1.2582912e+07f) - 1262485504i) + 3i;
  let t_39 = ((bitcast<u32>(t_34) & 255u) | ((bitcast<u32>(t_36) & 255u) << 8u)) | ((bitcast<u32>(t_38) & 255u) << 16u);
  let t_40 = bitcast<u32>(f32((bitcast<i32>(s_14.w) + bitcast<i32>(s_15.w)) - (-125i * bitcast<i32>(t_32.w))) * 0.010000001f);
  let t_41 = (bitcast<i32>(min(max(bitcast<f32>(t_40 + hidden_zero_16) * 10f, -3f), 252f) + 1.2582912e+07f) - 1262485504i) + 3i;
  buffer0[local_1] = t_39 | ((bitcast<u32>(t_41) & 255u) << 24u);
}
