#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require

// contraction
layout(local_size_x = 32) in;
layout(std430, binding = 0) restrict writeonly buffer Buffer0 { uvec2 buffer0[]; };
layout(std430, binding = 1) restrict readonly buffer Buffer1 { uvec4 buffer1[]; };
layout(std430, binding = 2) restrict readonly buffer Buffer2 { uvec4 buffer2[]; };
layout(std430, binding = 3) restrict readonly buffer Buffer3 { uvec4 buffer3[]; };
shared uvec4 tiles_2[144];

void main() {
  int local_1 = int(gl_SubgroupID * 32u + gl_SubgroupInvocationID);
  int group_0 = int(gl_WorkGroupID.x);
  uint hidden_zero_36 = gl_WorkGroupID.z;
  coopmat<int, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum_3 = coopmat<int, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0);
  coopmat<int, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum_4 = coopmat<int, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0);
  uvec4 t_37 = buffer1[local_1];
  uint held_5 = t_37.x;
  uint held_6 = t_37.y;
  uint held_7 = t_37.z;
  uint held_8 = t_37.w;
  uvec4 t_38 = buffer1[local_1 + 32];
  uint held_9 = t_38.x;
  uint held_10 = t_38.y;
  uint held_11 = t_38.z;
  uint held_12 = t_38.w;
  uint fetched_13 = 0u;
  uint fetched_14 = 0u;
  uint fetched_15 = 0u;
  uint fetched_16 = 0u;
  uvec4 t_39 = buffer2[local_1];
  fetched_13 = t_39.x ^ 2155905152u;
  fetched_14 = t_39.y ^ 2155905152u;
  fetched_15 = t_39.z ^ 2155905152u;
  fetched_16 = t_39.w ^ 2155905152u;
  tiles_2[((int(uint(local_1) / uint(2))) * 3) + (int(uint(local_1) % uint(2)))] = uvec4(fetched_13, fetched_14, fetched_15, fetched_16);
  barrier();
  coopmat<int8_t, gl_ScopeSubgroup, 16, 32, gl_MatrixUseA> a_17;
  coopMatLoad(a_17, tiles_2, 0, 3, gl_CooperativeMatrixLayoutRowMajor);
  coopmat<int8_t, gl_ScopeSubgroup, 32, 16, gl_MatrixUseB> b_18;
  b_18[0] = unpack8(int(held_5)).x;
  b_18[1] = unpack8(int(held_5)).y;
  b_18[2] = unpack8(int(held_5)).z;
  b_18[3] = unpack8(int(held_5)).w;
  b_18[4] = unpack8(int(held_6)).x;
  b_18[5] = unpack8(int(held_6)).y;
  b_18[6] = unpack8(int(held_6)).z;
  b_18[7] = unpack8(int(held_6)).w;
  b_18[8] = unpack8(int(held_7)).x;
  b_18[9] = unpack8(int(held_7)).y;
  b_18[10] = unpack8(int(held_7)).z;
  b_18[11] = unpack8(int(held_7)).w;
  b_18[12] = unpack8(int(held_8)).x;
  b_18[13] = unpack8(int(held_8)).y;
  b_18[14] = unpack8(int(held_8)).z;
  b_18[15] = unpack8(int(held_8)).w;
  sum_3 = coopMatMulAdd(a_17, b_18, sum_3);
  coopmat<int8_t, gl_ScopeSubgroup, 32, 16, gl_MatrixUseB> b_19;
  b_19[0] = unpack8(int(held_9)).x;
  b_19[1] = unpack8(int(held_9)).y;
  b_19[2] = unpack8(int(held_9)).z;
  b_19[3] = unpack8(int(held_9)).w;
  b_19[4] = unpack8(int(held_10)).x;
  b_19[5] = unpack8(int(held_10)).y;
  b_19[6] = unpack8(int(held_10)).z;
  b_19[7] = unpack8(int(held_10)).w;
  b_19[8] = unpack8(int(held_11)).x;
  b_19[9] = unpack8(int(held_11)).y;
  b_19[10] = unpack8(int(held_11)).z;
  b_19[11] = unpack8(int(held_11)).w;
  b_19[12] = unpack8(int(held_12)).x;
  b_19[13] = unpack8(int(held_12)).y;
  b_19[14] = unpack8(int(held_12)).z;
  b_19[15] = unpack8(int(held_12)).w;
  sum_4 = coopMatMulAdd(a_17, b_19, sum_4);
  barrier();
  uint word_20 = uint(sum_3[0]);
  uint word_21 = uint(sum_3[1]);
  uint word_22 = uint(sum_3[2]);
  uint word_23 = uint(sum_3[3]);
  uint word_24 = uint(sum_3[4]);
  uint word_25 = uint(sum_3[5]);
  uint word_26 = uint(sum_3[6]);
  uint word_27 = uint(sum_3[7]);
  uint word_28 = uint(sum_4[0]);
  uint word_29 = uint(sum_4[1]);
  uint word_30 = uint(sum_4[2]);
  uint word_31 = uint(sum_4[3]);
  uint word_32 = uint(sum_4[4]);
  uint word_33 = uint(sum_4[5]);
  uint word_34 = uint(sum_4[6]);
  uint word_35 = uint(sum_4[7]);
  int i_40 = int(uint(local_1) % uint(4));
  bool t_41 = i_40 < 2;
  if (t_41) {
    int i_42 = (int(uint(local_1) / uint(4))) * 2;
    int i_43 = i_40 * 2;
    uvec4 t_44 = buffer3[i_43];
    int t_45 = -125 * int(t_44.x);
    float t_46 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_20) - t_45) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    int t_47 = -125 * int(t_44.y);
    float t_48 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_21) - t_47) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    uint t_49 = (uint((floatBitsToInt(t_46 + 1.2582912e+07) - 1262485504) + 3) & 255u) | ((uint((floatBitsToInt(t_48 + 1.2582912e+07) - 1262485504) + 3) & 255u) << 8u);
    int t_50 = -125 * int(t_44.z);
    float t_51 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_24) - t_50) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    int t_52 = -125 * int(t_44.w);
    float t_53 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_25) - t_52) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    uint t_54 = (t_49 | ((uint((floatBitsToInt(t_51 + 1.2582912e+07) - 1262485504) + 3) & 255u) << 16u)) | ((uint((floatBitsToInt(t_53 + 1.2582912e+07) - 1262485504) + 3) & 255u) << 24u);
    uvec4 t_55 = buffer3[i_43 + 1];
    int t_56 = -125 * int(t_55.x);
    float t_57 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_28) - t_56) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    int t_58 = -125 * int(t_55.y);
    float t_59 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_29) - t_58) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    uint t_60 = (uint((floatBitsToInt(t_57 + 1.2582912e+07) - 1262485504) + 3) & 255u) | ((uint((floatBitsToInt(t_59 + 1.2582912e+07) - 1262485504) + 3) & 255u) << 8u);
    int t_61 = -125 * int(t_55.z);
    float t_62 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_32) - t_61) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    int t_63 = -125 * int(t_55.w);
    float t_64 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_33) - t_63) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    uint t_65 = (t_60 | ((uint((floatBitsToInt(t_62 + 1.2582912e+07) - 1262485504) + 3) & 255u) << 16u)) | ((uint((floatBitsToInt(t_64 + 1.2582912e+07) - 1262485504) + 3) & 255u) << 24u);
    buffer0[i_42 + i_40] = uvec2(t_54, t_65);
  }
  if (t_41) {
    int i_66 = (int(uint(local_1) / uint(4))) * 2;
    int i_67 = i_40 * 2;
    uvec4 t_68 = buffer3[i_67];
    int t_69 = -125 * int(t_68.x);
    float t_70 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_22) - t_69) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    int t_71 = -125 * int(t_68.y);
    float t_72 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_23) - t_71) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    uint t_73 = (uint((floatBitsToInt(t_70 + 1.2582912e+07) - 1262485504) + 3) & 255u) | ((uint((floatBitsToInt(t_72 + 1.2582912e+07) - 1262485504) + 3) & 255u) << 8u);
    int t_74 = -125 * int(t_68.z);
    float t_75 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_26) - t_74) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    int t_76 = -125 * int(t_68.w);
    float t_77 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_27) - t_76) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    uint t_78 = (t_73 | ((uint((floatBitsToInt(t_75 + 1.2582912e+07) - 1262485504) + 3) & 255u) << 16u)) | ((uint((floatBitsToInt(t_77 + 1.2582912e+07) - 1262485504) + 3) & 255u) << 24u);
    uvec4 t_79 = buffer3[i_67 + 1];
    int t_80 = -125 * int(t_79.x);
    float t_81 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_30) - t_80) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    int t_82 = -125 * int(t_79.y);
    float t_83 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_31) - t_82) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    uint t_84 = (uint((floatBitsToInt(t_81 + 1.2582912e+07) - 1262485504) + 3) & 255u) | ((uint((floatBitsToInt(t_83 + 1.2582912e+07) - 1262485504) + 3) & 255u) << 8u);
    int t_85 = -125 * int(t_79.z);
    float t_86 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_34) - t_85) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    int t_87 = -125 * int(t_79.w);
    float t_88 = min(max(uintBitsToFloat(floatBitsToUint(float(int(word_35) - t_87) * 0.010000001) + hidden_zero_36) * 10., -3.), 252.);
    uint t_89 = (t_84 | ((uint((floatBitsToInt(t_86 + 1.2582912e+07) - 1262485504) + 3) & 255u) << 16u)) | ((uint((floatBitsToInt(t_88 + 1.2582912e+07) - 1262485504) + 3) & 255u) << 24u);
    buffer0[i_66 + i_40 + 16] = uvec2(t_78, t_89);
  }
}
