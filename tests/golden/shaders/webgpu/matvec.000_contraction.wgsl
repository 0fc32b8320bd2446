// contraction
@group(0) @binding(0) var<storage, read_write> buffer0: array<vec4u>;
@group(0) @binding(1) var<storage, read> buffer1: array<vec4u>;
@group(0) @binding(2) var<storage, read> buffer2: array<vec2u>;
var<workgroup> partials_11: array<vec4u, 128>;

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  let local_1 = i32(local);
  let group_0 = i32(group.x);
  let tile_column_2 = group_0;
  var sum_3 = 0f;
  var sum_4 = 0f;
  var sum_5 = 0f;
  var sum_6 = 0f;
  let i_40 = i32(u32(local_1) / u32(2i));
  let t_41 = i_40 < 32i;
  var t_42 = vec2u(0u);
  if (t_41) { t_42 = buffer2[i_40]; }
  let t_43 = bitcast<f32>(t_42.x);
  let i_44 = i_40 * 32i;
  let i_45 = i32(u32(local_1) % u32(2i));
  let i_46 = tile_column_2 * 2i;
  var t_47 = vec4u(0u);
  if (t_41) { t_47 = buffer1[i_44 + i_45 + i_46]; }
  sum_3 = sum_3 + (t_43 * bitcast<f32>(t_47.x));
  sum_4 = sum_4 + (t_43 * bitcast<f32>(t_47.y));
  sum_5 = sum_5 + (t_43 * bitcast<f32>(t_47.z));
  sum_6 = sum_6 + (t_43 * bitcast<f32>(t_47.w));
  let t_48 = bitcast<f32>(t_42.y);
  var t_49 = vec4u(0u);
  if (t_41) { t_49 = buffer1[i_44 + i_45 + i_46 + 16i]; }
  sum_3 = sum_3 + (t_48 * bitcast<f32>(t_49.x));
  sum_4 = sum_4 + (t_48 * bitcast<f32>(t_49.y));
  sum_5 = sum_5 + (t_48 * bitcast<f32>(t_49.z));
  sum_6 = sum_6 + (t_48 * bitcast<f32>(t_49.w));
  let own_7 = sum_3;
  let own_8 = sum_4;
  let own_9 = sum_5;
  let own_10 = sum_6;
  partials_11[local_1] = vec4u(bitcast<u32>(own_7), bitcast<u32>(own_8), bitcast<u32>(own_9), bitcast<u32>(own_10));
  workgroupBarrier();
  let i_50 = (i32(u32(local_1) / u32(32i))) * 32i;
  let s_12 = partials_11[i_45 + i_50];
  let s_13 = partials_11[i_45 + i_50 + 2i];
  let s_14 = partials_11[i_45 + i_50 + 4i];
  let s_15 = partials_11[i_45 + i_50 + 6i];
  let s_16 = partials_11[i_45 + i_50 + 8i];
  let s_17 = partials_11[i_45 + i_50 + 10i];
  let s_18 = partials_11[i_45 + i_50 + 12i];
  let s_19 = partials_11[i_45 + i_50 + 14i];
  let s_20 = partials_11[i_45 + i_50 + 16i];
  let s_21 = partials_11[i_45 + i_50 + 18i];
  let s_22 = partials_11[i_45 + i_50 + 20i];
  let s_23 = partials_11[i_45 + i_50 + 22i];
  let s_24 = partials_11[i_45 + i_50 + 24i];
  let s_25 = partials_11[i_45 + i_50 + 26i];
  let s_26 = partials_11[i_45 + i_50 + 28i];
  let s_27 = partials_11[i_45 + i_50 + 30i];
  let t_51 = (((bitcast<f32>(s_12.x) + bitcast<f32>(s_13.x)) + bitcast<f32>(s_14.x)) + bitcast<f32>(s_15.x)) + bitcast<f32>(s_16.x);
  let t_52 = (((t_51 + bitcast<f32>(s_17.x)) + bitcast<f32>(s_18.x)) + bitcast<f32>(s_19.x)) + bitcast<f32>(s_20.x);
  let t_53 = (((t_52 + bitcast<f32>(s_21.x)) + bitcast<f32>(s_22.x)) + bitcast<f32>(s_23.x)) + bitcast<f32>(s_24.x);
  let reduced_28 = ((t_53 + bitcast<f32>(s_25.x)) + bitcast<f32>(s_26.x)) + bitcast<f32>(s_27.x);
  let t_54 = (((bitcast<f32>(s_12.y) + bitcast<f32>(s_13.y)) + bitcast<f32>(s_14.y)) + bitcast<f32>(s_15.y)) + bitcast<f32>(s_16.y);
  let t_55 = (((t_54 + bitcast<f32>(s_17.y)) + bitcast<f32>(s_18.y)) + bitcast<f32>(s_19.y)) + bitcast<f32>(s_20.y);
  let t_56 = (((t_55 + bitcast<f32>(s_21.y)) + bitcast<f32>(s_22.y)) + bitcast<f32>(s_23.y)) + bitcast<f32>(s_24.y);
  let reduced_29 = ((t_56 + bitcast<f32>(s_25.y)) + bitcast<f32>(s_26.y)) + bitcast<f32>(s_27.y);
  let t_57 = (((bitcast<f32>(s_12.z) + bitcast<f32>(s_13.z)) + bitcast<f32>(s_14.z)) + bitcast<f32>(s_15.z)) + bitcast<f32>(s_16.z);
  let t_58 = (((t_57 + bitcast<f32>(s_17.z)) + bitcast<f32>(s_18.z)) + bitcast<f32>(s_19.z)) + bitcast<f32>(s_20.z);
  let t_59 = (((t_58 + bitcast<f32>(s_21.z)) + bitcast<f32>(s_22.z)) + bitcast<f32>(s_23.z)) + bitcast<f32>(s_24.z);
  let reduced_30 = ((t_59 + bitcast<f32>(s_25.z)) + bitcast<f32>(s_26.z)) + bitcast<f32>(s_27.z);
  let t_60 = (((bitcast<f32>(s_12.w) + bitcast<f32>(s_13.w)) + bitcast<f32>(s_14.w)) + bitcast<f32>(s_15.w)) + bitcast<f32>(s_16.w);
  let t_61 = (((t_60 + bitcast<f32>(s_17.w)) + bitcast<f32>(s_18.w)) + bitcast<f32>(s_19.w)) + bitcast<f32>(s_20.w);
  let t_62 = (((t_61 + bitcast<f32>(s_21.w)) + bitcast<f32>(s_22.w)) + bitcast<f32>(s_23.w)) + bitcast<f32>(s_24.w);
  let reduced_31 = ((t_62 + bitcast<f32>(s_25.w)) + bitcast<f32>(s_26.w)) + bitcast<f32>(s_27.w);
  workgroupBarrier();
  partials_11[local_1] = vec4u(bitcast<u32>(reduced_28), bitcast<u32>(reduced_29), bitcast<u32>(reduced_30), bitcast<u32>(reduced_31));
  workgroupBarrier();
  let i_63 = i32(u32(local_1) % u32(32i));
  let s_32 = partials_11[i_63];
  let s_33 = partials_11[i_63 + 32i];
  let s_34 = partials_11[i_63 + 64i];
  let s_35 = partials_11[i_63 + 96i];
  let reduced_36 = ((bitcast<f32>(s_32.x) + bitcast<f32>(s_33.x)) + bitcast<f32>(s_34.x)) + bitcast<f32>(s_35.x);
  let reduced_37 = ((bitcast<f32>(s_32.y) + bitcast<f32>(s_33.y)) + bitcast<f32>(s_34.y)) + bitcast<f32>(s_35.y);
  let reduced_38 = ((bitcast<f32>(s_32.z) + bitcast<f32>(s_33.z)) + bitcast<f32>(s_34.z)) + bitcast<f32>(s_35.z);
  let reduced_39 = ((bitcast<f32>(s_32.w) + bitcast<f32>(s_33.w)) + bitcast<f32>(s_34.w)) + bitcast<f32>(s_35.w);
  workgroupBarrier();
  if (i_40 == 0i) {
    buffer0[i_45 + i_46] = vec4u(bitcast<u32>(reduced_36), bitcast<u32>(reduced_37), bitcast<u32>(reduced_38), bitcast<u32>(reduced_39));
  }
}
