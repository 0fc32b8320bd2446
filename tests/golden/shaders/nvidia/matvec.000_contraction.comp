#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_shuffle : require

// contraction
layout(local_size_x = 256) in;
layout(std430, binding = 0) restrict writeonly buffer Buffer0 { uvec4 buffer0[]; };
layout(std430, binding = 1) restrict readonly buffer Buffer1 { uvec4 buffer1[]; };
layout(std430, binding = 2) restrict readonly buffer Buffer2 { uvec2 buffer2[]; };
shared uvec4 partials_27[256];

void main() {
  int local_1 = int(gl_SubgroupID * 32u + gl_SubgroupInvocationID);
  int group_0 = int(gl_WorkGroupID.x);
  int tile_column_2 = group_0;
  float sum_3 = 0.;
  float sum_4 = 0.;
  float sum_5 = 0.;
  float sum_6 = 0.;
  int i_40 = int(uint(local_1) / uint(8));
  uvec2 t_41 = buffer2[i_40];
  float t_42 = uintBitsToFloat(t_41.x);
  int i_43 = int(uint(local_1) % uint(8));
  int i_44 = i_40 * 32;
  int i_45 = tile_column_2 * 8;
  uvec4 t_46 = buffer1[i_43 + i_44 + i_45];
  sum_3 = sum_3 + (t_42 * uintBitsToFloat(t_46.x));
  sum_4 = sum_4 + (t_42 * uintBitsToFloat(t_46.y));
  sum_5 = sum_5 + (t_42 * uintBitsToFloat(t_46.z));
  sum_6 = sum_6 + (t_42 * uintBitsToFloat(t_46.w));
  float t_47 = uintBitsToFloat(t_41.y);
  uvec4 t_48 = buffer1[i_43 + i_44 + i_45 + 16];
  sum_3 = sum_3 + (t_47 * uintBitsToFloat(t_48.x));
  sum_4 = sum_4 + (t_47 * uintBitsToFloat(t_48.y));
  sum_5 = sum_5 + (t_47 * uintBitsToFloat(t_48.z));
  sum_6 = sum_6 + (t_47 * uintBitsToFloat(t_48.w));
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
  partials_27[local_1] = uvec4(floatBitsToUint(pair_20), floatBitsToUint(pair_22), floatBitsToUint(pair_24), floatBitsToUint(pair_26));
  barrier();
  int i_49 = int(uint(local_1) % uint(32));
  uvec4 s_28 = partials_27[i_49];
  uvec4 s_29 = partials_27[i_49 + 32];
  uvec4 s_30 = partials_27[i_49 + 64];
  uvec4 s_31 = partials_27[i_49 + 96];
  uvec4 s_32 = partials_27[i_49 + 128];
  uvec4 s_33 = partials_27[i_49 + 160];
  uvec4 s_34 = partials_27[i_49 + 192];
  uvec4 s_35 = partials_27[i_49 + 224];
  float t_50 = (((uintBitsToFloat(s_28.x) + uintBitsToFloat(s_29.x)) + uintBitsToFloat(s_30.x)) + uintBitsToFloat(s_31.x)) + uintBitsToFloat(s_32.x);
  float reduced_36 = ((t_50 + uintBitsToFloat(s_33.x)) + uintBitsToFloat(s_34.x)) + uintBitsToFloat(s_35.x);
  float t_51 = (((uintBitsToFloat(s_28.y) + uintBitsToFloat(s_29.y)) + uintBitsToFloat(s_30.y)) + uintBitsToFloat(s_31.y)) + uintBitsToFloat(s_32.y);
  float reduced_37 = ((t_51 + uintBitsToFloat(s_33.y)) + uintBitsToFloat(s_34.y)) + uintBitsToFloat(s_35.y);
  float t_52 = (((uintBitsToFloat(s_28.z) + uintBitsToFloat(s_29.z)) + uintBitsToFloat(s_30.z)) + uintBitsToFloat(s_31.z)) + uintBitsToFloat(s_32.z);
  float reduced_38 = ((t_52 + uintBitsToFloat(s_33.z)) + uintBitsToFloat(s_34.z)) + uintBitsToFloat(s_35.z);
  float t_53 = (((uintBitsToFloat(s_28.w) + uintBitsToFloat(s_29.w)) + uintBitsToFloat(s_30.w)) + uintBitsToFloat(s_31.w)) + uintBitsToFloat(s_32.w);
  float reduced_39 = ((t_53 + uintBitsToFloat(s_33.w)) + uintBitsToFloat(s_34.w)) + uintBitsToFloat(s_35.w);
  barrier();
  if (i_40 == 0) {
    buffer0[i_43 + i_45] = uvec4(floatBitsToUint(reduced_36), floatBitsToUint(reduced_37), floatBitsToUint(reduced_38), floatBitsToUint(reduced_39));
  }
}
