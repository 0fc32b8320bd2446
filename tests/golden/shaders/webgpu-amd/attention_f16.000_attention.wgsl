enable subgroups;
enable subgroup_size_control;
enable chromium_experimental_subgroup_matrix;
enable f16;
diagnostic(off, chromium.subgroup_matrix_uniformity);
diagnostic(off, subgroup_uniformity);

// attention
@group(0) @binding(0) var<storage, read_write> buffer0: array<vec4u>;
@group(0) @binding(1) var<storage, read> buffer1: array<vec4u>;
@group(0) @binding(2) var<storage, read> buffer2: array<vec4u>;
@group(0) @binding(3) var<storage, read> buffer3: array<vec4u>;
var<workgroup> tiles_2: array<vec4u, 352>;
var<workgroup> factors_16: array<u32, 32>;

@compute @workgroup_size(64)
@subgroup_size(32)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(subgroup_id) subgroup: u32, @builtin(subgroup_invocation_id) lane: u32) {
  let local_1 = i32(min(subgroup * 32u + lane, 63u));
  let group_0 = i32(group.x);
  let hidden_zero_57 = group.z;
  let tile_3 = group_0;
  var fetched_4 = 0u;
  var fetched_5 = 0u;
  var fetched_6 = 0u;
  var fetched_7 = 0u;
  var fetched_8 = 0u;
  var fetched_9 = 0u;
  var fetched_10 = 0u;
  var fetched_11 = 0u;
  var fetched_12 = 0u;
  var fetched_13 = 0u;
  var fetched_14 = 0u;
  var fetched_15 = 0u;
  let i_58 = i32(u32(local_1) / u32(2i));
  let t_59 = i_58 < 16i;
  let i_60 = tile_3 * 32i;
  let i_61 = local_1 + i_60;
  var t_62 = vec4u(0u);
  if (t_59) { t_62 = buffer1[i_61]; }
  fetched_4 = t_62.x;
  fetched_5 = t_62.y;
  fetched_6 = t_62.z;
  fetched_7 = t_62.w;
  if (t_59) {
    var t_63 = vec4u(0u);
    if (t_59) { t_63 = buffer2[i_61]; }
    fetched_8 = t_63.x;
    fetched_9 = t_63.y;
    fetched_10 = t_63.z;
    fetched_11 = t_63.w;
  }
  if (t_59) {
    var t_64 = vec4u(0u);
    if (t_59) { t_64 = buffer3[i_61]; }
    fetched_12 = t_64.x;
    fetched_13 = t_64.y;
    fetched_14 = t_64.z;
    fetched_15 = t_64.w;
  }
  let i_65 = i32(u32(local_1) % u32(2i));
  let i_66 = i_58 * 3i;
  tiles_2[i_65 + i_66] = vec4u(fetched_4, fetched_5, fetched_6, fetched_7);
  var peak_17 = bitcast<f32>(4286578687u + hidden_zero_57);
  var total_18 = 0f;
  var sum_19 = subgroup_matrix_result<f32, 16, 16>();
  if (t_59) {
    tiles_2[i_65 + i_66 + 96i] = vec4u(fetched_8, fetched_9, fetched_10, fetched_11);
  }
  if (t_59) {
    tiles_2[i_65 + i_66 + 144i] = vec4u(fetched_12, fetched_13, fetched_14, fetched_15);
  }
  workgroupBarrier();
  var sum_20 = subgroup_matrix_result<f32, 16, 16>();
  let i_67 = i32(u32(local_1) / u32(32i));
  var a_21 = subgroupMatrixLoad<subgroup_matrix_left<f16, 16, 16>, row_major>(&tiles_2, i_67 * 48i, 3i);
  var b_22 = subgroupMatrixLoad<subgroup_matrix_right<f16, 16, 16>, row_major>(&tiles_2, 96i, 3i);
  sum_20 = subgroupMatrixMultiplyAccumulate(a_21, b_22, sum_20);
  let i_68 = i_67 * 80i;
  let i_69 = i_68 + 192i;
  subgroupMatrixStore<row_major>(&tiles_2, i_69, sum_20, 5i);
  workgroupBarrier();
  let i_70 = i_65 * 2i;
  let i_71 = i_58 * 5i;
  let i_72 = i_70 + i_71 + 192i;
  let s_23 = tiles_2[i_72];
  let logit_24 = bitcast<f32>(s_23.x);
  let logit_25 = bitcast<f32>(s_23.y);
  let logit_26 = bitcast<f32>(s_23.z);
  let logit_27 = bitcast<f32>(s_23.w);
  let i_73 = i_70 + i_71 + 193i;
  let s_28 = tiles_2[i_73];
  let logit_29 = bitcast<f32>(s_28.x);
  let logit_30 = bitcast<f32>(s_28.y);
  let logit_31 = bitcast<f32>(s_28.z);
  let logit_32 = bitcast<f32>(s_28.w);
  workgroupBarrier();
  let t_74 = max(max(max(max(max(max(max(max(peak_17, logit_24), logit_25), logit_26), logit_27), logit_29), logit_30), logit_31), logit_32);
  let own_33 = t_74;
  let other_34 = subgroupShuffleXor(bitcast<u32>(own_33), 1u);
  let pair_35 = max(own_33, bitcast<f32>(other_34));
  let weight_36 = exp2((peak_17 - pair_35) * 1.442695f);
  let weight_37 = exp2((logit_24 - pair_35) * 1.442695f);
  let weight_38 = exp2((logit_25 - pair_35) * 1.442695f);
  let weight_39 = exp2((logit_26 - pair_35) * 1.442695f);
  let weight_40 = exp2((logit_27 - pair_35) * 1.442695f);
  let weight_41 = exp2((logit_29 - pair_35) * 1.442695f);
  let weight_42 = exp2((logit_30 - pair_35) * 1.442695f);
  let weight_43 = exp2((logit_31 - pair_35) * 1.442695f);
  let weight_44 = exp2((logit_32 - pair_35) * 1.442695f);
  let t_75 = (total_18 * weight_36) + (((((((weight_37 + weight_38) + weight_39) + weight_40) + weight_41) + weight_42) + weight_43) + weight_44);
  total_18 = t_75;
  peak_17 = pair_35;
  subgroupMatrixStore<row_major>(&tiles_2, i_69, sum_19, 5i);
  workgroupBarrier();
  let s_45 = tiles_2[i_72];
  tiles_2[i_72] = vec4u(bitcast<u32>(bitcast<f32>(s_45.x) * weight_36), bitcast<u32>(bitcast<f32>(s_45.y) * weight_36), bitcast<u32>(bitcast<f32>(s_45.z) * weight_36), bitcast<u32>(bitcast<f32>(s_45.w) * weight_36));
  let s_46 = tiles_2[i_73];
  tiles_2[i_73] = vec4u(bitcast<u32>(bitcast<f32>(s_46.x) * weight_36), bitcast<u32>(bitcast<f32>(s_46.y) * weight_36), bitcast<u32>(bitcast<f32>(s_46.z) * weight_36), bitcast<u32>(bitcast<f32>(s_46.w) * weight_36));
  workgroupBarrier();
  sum_19 = subgroupMatrixLoad<subgroup_matrix_result<f32, 16, 16>, row_major>(&tiles_2, i_69, 5i);
  workgroupBarrier();
  let t_76 = bitcast<u32>(weight_37);
  let t_77 = t_76 & 2147483647u;
  let t_78 = select(min(((t_77 + 3355447295u) + ((t_77 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_77, 947912704u)) * 1.6777216e+07f)), t_77 < 947912704u);
  let t_79 = bitcast<u32>(weight_38);
  let t_80 = t_79 & 2147483647u;
  let t_81 = select(min(((t_80 + 3355447295u) + ((t_80 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_80, 947912704u)) * 1.6777216e+07f)), t_80 < 947912704u);
  let t_82 = (select(t_78, 32256u, 2139095040u < t_77) | ((t_76 >> 16u) & 32768u)) | ((select(t_81, 32256u, 2139095040u < t_80) | ((t_79 >> 16u) & 32768u)) << 16u);
  let t_83 = bitcast<u32>(weight_39);
  let t_84 = t_83 & 2147483647u;
  let t_85 = select(min(((t_84 + 3355447295u) + ((t_84 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_84, 947912704u)) * 1.6777216e+07f)), t_84 < 947912704u);
  let t_86 = bitcast<u32>(weight_40);
  let t_87 = t_86 & 2147483647u;
  let t_88 = select(min(((t_87 + 3355447295u) + ((t_87 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_87, 947912704u)) * 1.6777216e+07f)), t_87 < 947912704u);
  let t_89 = (select(t_85, 32256u, 2139095040u < t_84) | ((t_83 >> 16u) & 32768u)) | ((select(t_88, 32256u, 2139095040u < t_87) | ((t_86 >> 16u) & 32768u)) << 16u);
  let t_90 = bitcast<u32>(weight_41);
  let t_91 = t_90 & 2147483647u;
  let t_92 = select(min(((t_91 + 3355447295u) + ((t_91 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_91, 947912704u)) * 1.6777216e+07f)), t_91 < 947912704u);
  let t_93 = bitcast<u32>(weight_42);
  let t_94 = t_93 & 2147483647u;
  let t_95 = select(min(((t_94 + 3355447295u) + ((t_94 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_94, 947912704u)) * 1.6777216e+07f)), t_94 < 947912704u);
  let t_96 = (select(t_92, 32256u, 2139095040u < t_91) | ((t_90 >> 16u) & 32768u)) | ((select(t_95, 32256u, 2139095040u < t_94) | ((t_93 >> 16u) & 32768u)) << 16u);
  let t_97 = bitcast<u32>(weight_43);
  let t_98 = t_97 & 2147483647u;
  let t_99 = select(min(((t_98 + 3355447295u) + ((t_98 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_98, 947912704u)) * 1.6777216e+07f)), t_98 < 947912704u);
  let t_100 = bitcast<u32>(weight_44);
  let t_101 = t_100 & 2147483647u;
  let t_102 = select(min(((t_101 + 3355447295u) + ((t_101 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_101, 947912704u)) * 1.6777216e+07f)), t_101 < 947912704u);
  let t_103 = (select(t_99, 32256u, 2139095040u < t_98) | ((t_97 >> 16u) & 32768u)) | ((select(t_102, 32256u, 2139095040u < t_101) | ((t_100 >> 16u) & 32768u)) << 16u);
  tiles_2[i_65 + i_71 + 192i] = vec4u(t_82, t_89, t_96, t_103);
  workgroupBarrier();
  var a_47 = subgroupMatrixLoad<subgroup_matrix_left<f16, 16, 16>, row_major>(&tiles_2, i_69, 5i);
  var b_48 = subgroupMatrixLoad<subgroup_matrix_right<f16, 16, 16>, row_major>(&tiles_2, 144i, 3i);
  sum_19 = subgroupMatrixMultiplyAccumulate(a_47, b_48, sum_19);
  workgroupBarrier();
  let own_49 = total_18;
  let other_50 = subgroupShuffleXor(bitcast<u32>(own_49), 1u);
  let pair_51 = own_49 + bitcast<f32>(other_50);
  let factor_52 = 1f / pair_51;
  subgroupMatrixStore<row_major>(&tiles_2, i_69, sum_19, 5i);
  workgroupBarrier();
  let s_53 = tiles_2[i_72];
  tiles_2[i_72] = vec4u(bitcast<u32>(bitcast<f32>(s_53.x) * factor_52), bitcast<u32>(bitcast<f32>(s_53.y) * factor_52), bitcast<u32>(bitcast<f32>(s_53.z) * factor_52), bitcast<u32>(bitcast<f32>(s_53.w) * factor_52));
  let s_54 = tiles_2[i_73];
  tiles_2[i_73] = vec4u(bitcast<u32>(bitcast<f32>(s_54.x) * factor_52), bitcast<u32>(bitcast<f32>(s_54.y) * factor_52), bitcast<u32>(bitcast<f32>(s_54.z) * factor_52), bitcast<u32>(bitcast<f32>(s_54.w) * factor_52));
  workgroupBarrier();
  sum_19 = subgroupMatrixLoad<subgroup_matrix_result<f32, 16, 16>, row_major>(&tiles_2, i_69, 5i);
  workgroupBarrier();
  subgroupMatrixStore<row_major>(&tiles_2, i_68, sum_19, 5i);
  workgroupBarrier();
  let s_55 = tiles_2[i_70 + i_71];
  let s_56 = tiles_2[i_70 + i_71 + 1i];
  if (t_59) {
    let t_104 = s_55.x & 2147483647u;
    let t_105 = select(min(((t_104 + 3355447295u) + ((t_104 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_104, 947912704u)) * 1.6777216e+07f)), t_104 < 947912704u);
    let t_106 = s_55.y & 2147483647u;
    let t_107 = select(min(((t_106 + 3355447295u) + ((t_106 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_106, 947912704u)) * 1.6777216e+07f)), t_106 < 947912704u);
    let t_108 = (select(t_105, 32256u, 2139095040u < t_104) | ((s_55.x >> 16u) & 32768u)) | ((select(t_107, 32256u, 2139095040u < t_106) | ((s_55.y >> 16u) & 32768u)) << 16u);
    let t_109 = s_55.z & 2147483647u;
    let t_110 = select(min(((t_109 + 3355447295u) + ((t_109 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_109, 947912704u)) * 1.6777216e+07f)), t_109 < 947912704u);
    let t_111 = s_55.w & 2147483647u;
    let t_112 = select(min(((t_111 + 3355447295u) + ((t_111 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_111, 947912704u)) * 1.6777216e+07f)), t_111 < 947912704u);
    let t_113 = (select(t_110, 32256u, 2139095040u < t_109) | ((s_55.z >> 16u) & 32768u)) | ((select(t_112, 32256u, 2139095040u < t_111) | ((s_55.w >> 16u) & 32768u)) << 16u);
    let t_114 = s_56.x & 2147483647u;
    let t_115 = select(min(((t_114 + 3355447295u) + ((t_114 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_114, 947912704u)) * 1.6777216e+07f)), t_114 < 947912704u);
    let t_116 = s_56.y & 2147483647u;
    let t_117 = select(min(((t_116 + 3355447295u) + ((t_116 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_116, 947912704u)) * 1.6777216e+07f)), t_116 < 947912704u);
    let t_118 = (select(t_115, 32256u, 2139095040u < t_114) | ((s_56.x >> 16u) & 32768u)) | ((select(t_117, 32256u, 2139095040u < t_116) | ((s_56.y >> 16u) & 32768u)) << 16u);
    let t_119 = s_56.z & 2147483647u;
    let t_120 = select(min(((t_119 + 3355447295u) + ((t_119 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_119, 947912704u)) * 1.6777216e+07f)), t_119 < 947912704u);
    let t_121 = s_56.w & 2147483647u;
    let t_122 = select(min(((t_121 + 3355447295u) + ((t_121 >> 13u) & 1u)) >> 13u, 31744u), u32(round(bitcast<f32>(min(t_121, 947912704u)) * 1.6777216e+07f)), t_121 < 947912704u);
    let t_123 = (select(t_120, 32256u, 2139095040u < t_119) | ((s_56.z >> 16u) & 32768u)) | ((select(t_122, 32256u, 2139095040u < t_121) | ((s_56.w >> 16u) & 32768u)) << 16u);
    buffer0[(i_58 * 2i) + i_65 + i_60] = vec4u(t_108, t_113, t_118, t_123);
  }
}
