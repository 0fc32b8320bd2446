enable subgroups;
enable subgroup_size_control;
enable chromium_experimental_subgroup_matrix;
enable f16;
diagnostic(off, chromium.subgroup_matrix_uniformity);
diagnostic(off, subgroup_uniformity);

// contraction
@group(0) @binding(0) var<storage, read_write> buffer0: array<vec2u>;
@group(0) @binding(1) var<storage, read> buffer1: array<vec4u>;
@group(0) @binding(2) var<storage, read> buffer2: array<vec4u>;
var<workgroup> tiles_4: array<vec4u, 176>;

@compute @workgroup_size(64)
@subgroup_size(32)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(subgroup_id) subgroup: u32, @builtin(subgroup_invocation_id) lane: u32) {
  let local_1 = i32(min(subgroup * 32u + lane, 63u));
  let group_0 = i32(group.x);
  let tile_row_2 = i32(u32(group_0) / u32(2i));
  let tile_column_3 = i32(u32(group_0) % u32(2i));
  var sum_5 = subgroup_matrix_result<f32, 16, 16>();
  var fetched_6 = 0u;
  var fetched_7 = 0u;
  var fetched_8 = 0u;
  var fetched_9 = 0u;
  var fetched_10 = 0u;
  var fetched_11 = 0u;
  var fetched_12 = 0u;
  var fetched_13 = 0u;
  let t_18 = buffer1[local_1 + (tile_row_2 * 64i)];
  fetched_6 = t_18.x;
  fetched_7 = t_18.y;
  fetched_8 = t_18.z;
  fetched_9 = t_18.w;
  let i_19 = i32(u32(local_1) % u32(2i));
  let i_20 = i32(u32(local_1) / u32(2i));
  let t_21 = buffer2[i_19 + (i_20 * 4i) + (tile_column_3 * 2i)];
  fetched_10 = t_21.x;
  fetched_11 = t_21.y;
  fetched_12 = t_21.z;
  fetched_13 = t_21.w;
  let i_22 = i32(u32(local_1) % u32(4i));
  let i_23 = i32(u32(local_1) / u32(4i));
  let i_24 = i_23 * 5i;
  let i_25 = i_22 + i_24;
  tiles_4[i_25] = vec4u(fetched_6, fetched_7, fetched_8, fetched_9);
  tiles_4[i_19 + (i_20 * 3i) + 80i] = vec4u(fetched_10, fetched_11, fetched_12, fetched_13);
  workgroupBarrier();
  let i_26 = i32(u32(local_1) / u32(32i));
  var a_14 = subgroupMatrixLoad<subgroup_matrix_left<f16, 16, 16>, row_major>(&tiles_4, i_26 * 2i, 5i);
  var b_15 = subgroupMatrixLoad<subgroup_matrix_right<f16, 16, 16>, row_major>(&tiles_4, (i_26 * 48i) + 80i, 3i);
  sum_5 = subgroupMatrixMultiplyAccumulate(a_14, b_15, sum_5);
  workgroupBarrier();
  subgroupMatrixStore<row_major>(&tiles_4, i_26 * 80i, sum_5, 5i);
  workgroupBarrier();
  let s_16 = tiles_4[i_25];
  let s_17 = tiles_4[i_22 + i_24 + 80i];
  let t_27 = bitcast<u32>(bitcast<f32>(s_16.x) + bitcast<f32>(s_17.x));
  let t_28 = t_27 & 2147483647u;
  let t_29 = select(min(((t_28 + 3355447295u) + ((t_28 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_28, 947912704u)) * 1.6777216e+07f)), t_28 < 947912704u);
  let t_30 = bitcast<u32>(bitcast<f32>(s_16.y) + bitcast<f32>(s_17.y));
  let t_31 = t_30 & 2147483647u;
  let t_32 = select(min(((t_31 + 3355447295u) + ((t_31 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_31, 947912704u)) * 1.6777216e+07f)), t_31 < 947912704u);
  let t_33 = (select(t_29, 32256u, 2139095040u < t_28) | ((t_27 >> 16u) & 32768u)) | ((select(t_32, 32256u, 2139095040u < t_31) | ((t_30 >> 16u) & 32768u)) << 16u);
  let t_34 = bitcast<u32>(bitcast<f32>(s_16.z) + bitcast<f32>(s_17.z));
  let t_35 = t_34 & 2147483647u;
  let t_36 = select(min(((t_35 + 3355447295u) + ((t_35 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_35, 947912704u)) * 1.6777216e+07f)), t_35 < 947912704u);
  let t_37 = bitcast<u32>(bitcast<f32>(s_16.w) + bitcast<f32>(s_17.w));
  let t_38 = t_37 & 2147483647u;
  let t_39 = select(min(((t_38 + 3355447295u) + ((t_38 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_38, 947912704u)) * 1.6777216e+07f)), t_38 < 947912704u);
  let t_40 = (select(t_36, 32256u, 2139095040u < t_35) | ((t_34 >> 16u) & 32768u)) | ((select(t_39, 32256u, 2139095040u < t_38) | ((t_37 >> 16u) & 32768u)) << 16u);
  buffer0[i_22 + (i_23 * 8i) + (tile_row_2 * 128i) + (tile_column_3 * 4i)] = vec2u(t_33, t_40);
}
