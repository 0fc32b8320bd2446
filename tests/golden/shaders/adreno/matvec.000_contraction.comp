#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_shuffle : require

// contraction
layout(local_size_x = 256) in;
layout(std430, binding = 0) restrict writeonly buffer Buffer0 { uvec4 buffer0[]; };
layout(std430, binding = 1) restrict readonly buffer Buffer1 { uvec4 buffer1[]; };
layout(std430, binding = 2) restrict readonly buffer Buffer2 { uvec2 buffer2[]; };
shared uvec4 partials_35[256];

void main() {
  int local_1 = int(gl_SubgroupID * 64u + gl_SubgroupInvocationID);
  int group_0 = int(gl_WorkGroupID.x);
  int tile_column_2 = group_0;
  float sum_3 = 0.;
  float sum_4 = 0.;
  float sum_5 = 0.;
  float sum_6 = 0.;
  int i_44 = int(uint(local_1) / uint(8));
  uvec2 t_45 = buffer2[i_44];
  float t_46 = uintBitsToFloat(t_45.x);
  int i_47 = int(uint(local_1) % uint(8));
  int i_48 = i_44 * 32;
  int i_49 = tile_column_2 * 8;
  uvec4 t_50 = buffer1[i_47 + i_48 + i_49];
  sum_3 = sum_3 + (t_46 * uintBitsToFloat(t_50.x));
  sum_4 = sum_4 + (t_46 * uintBitsToFloat(t_50.y));
  sum_5 = sum_5 + (t_46 * uintBitsToFloat(t_50.z));
  sum_6 = sum_6 + (t_46 * uintBitsToFloat(t_50.w));
  float t_51 = uintBitsToFloat(t_45.y);
  uvec4 t_52 = buffer1[i_47 + i_48 + i_49 + 16];
  sum_3 = sum_3 + (t_51 * uintBitsToFloat(t_52.x));
  sum_4 = sum_4 + (t_51 * uintBitsToFloat(t_52.y));
  sum_5 = sum_5 + (t_51 * uintBitsToFloat(t_52.z));
  sum_6 = sum_6 + (t_51 * uintBitsToFloat(t_52.w));
  float own_7 = sum_3;
  float own_8 = sum_4;
  float own_9 = sum_5;
  float own_10 = sum_6;
  uint other_11 = subgroupShuffleXor(floatBitsToUint(own_7), 8u);
  float pair_12 = own_7 + uintBitsToFloat(other_11);
  uint other_13 = subgroupShuffleXor(floatBitsToUint(own_8), 8u);
  float pair_14 = own_8 + uintBitsToFloat(other_13);
  uint other_15 = subgroupShuffleXor(floatBitsToUint(own_9), 8u);
  float pair_16 = own_9 + uintBitsToFloat(other_15);
  uint other_17 = subgroupShuffleXor(floatBitsToUint(own_10), 8u);
  float pair_18 = own_10 + uintBitsToFloat(other_17);
  uint other_19 = subgroupShuffleXor(floatBitsToUint(pair_12), 16u);
  float pair_20 = pair_12 + uintBitsToFloat(other_19);
  uint other_21 = subgroupShuffleXor(floatBitsToUint(pair_14), 16u);
  float pair_22 = pair_14 + uintBitsToFloat(other_21);
  uint other_23 = subgroupShuffleXor(floatBitsToUint(pair_16), 16u);
  float pair_24 = pair_16 + uintBitsToFloat(other_23);
  uint other_25 = subgroupShuffleXor(floatBitsToUint(pair_18), 16u);
  float pair_26 = pair_18 + uintBitsToFloat(other_25);
  uint other_27 = subgroupShuffleXor(floatBitsToUint(pair_20), 32u);
  float pair_28 = pair_20 + uintBitsToFloat(other_27);
  uint other_29 = subgroupShuffleXor(floatBitsToUint(pair_22), 32u);
  float pair_30 = pair_22 + uintBitsToFloat(other_29);
  uint other_31 = subgroupShuffleXor(floatBitsToUint(pair_24), 32u);
  float pair_32 = pair_24 + uintBitsToFloat(other_31);
  uint other_33 = subgroupShuffleXor(floatBitsToUint(pair_26), 32u);
  float pair_34 = pair_26 + uintBitsToFloat(other_33);
  partials_35[local_1] = uvec4(floatBitsToUint(pair_28), floatBitsToUint(pair_30), floatBitsToUint(pair_32), floatBitsToUint(pair_34));
  barrier();
  int i_53 = int(uint(local_1) % uint(64));
  uvec4 s_36 = partials_35[i_53];
  uvec4 s_37 = partials_35[i_53 + 64];
  uvec4 s_38 = partials_35[i_53 + 128];
  uvec4 s_39 = partials_35[i_53 + 192];
  float reduced_40 = ((uintBitsToFloat(s_36.x) + uintBitsToFloat(s_37.x)) + uintBitsToFloat(s_38.x)) + uintBitsToFloat(s_39.x);
  float reduced_41 = ((uintBitsToFloat(s_36.y) + uintBitsToFloat(s_37.y)) + uintBitsToFloat(s_38.y)) + uintBitsToFloat(s_39.y);
  float reduced_42 = ((uintBitsToFloat(s_36.z) + uintBitsToFloat(s_37.z)) + uintBitsToFloat(s_38.z)) + uintBitsToFloat(s_39.z);
  float reduced_43 = ((uintBitsToFloat(s_36.w) + uintBitsToFloat(s_37.w)) + uintBitsToFloat(s_38.w)) + uintBitsToFloat(s_39.w);
  barrier();
  if (i_44 == 0) {
    buffer0[i_47 + i_49] = uvec4(floatBitsToUint(reduced_40), floatBitsToUint(reduced_41), floatBitsToUint(reduced_42), floatBitsToUint(reduced_43));
  }
}
