#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_shuffle : require

// rows
layout(local_size_x = 128) in;
layout(std430, binding = 0) restrict writeonly buffer Buffer0 { uint buffer0[]; };
layout(std430, binding = 1) restrict readonly buffer Buffer1 { uint buffer1[]; };

void main() {
  int local_1 = int(gl_SubgroupID * 32u + gl_SubgroupInvocationID);
  int group_0 = int(gl_WorkGroupID.x);
  int row_2 = (group_0 * 16) + (int(uint(local_1) / uint(8)));
  int total_3 = 0;
  int i_11 = int(uint(local_1) % uint(8));
  uint t_12 = buffer1[i_11 + (row_2 * 8)];
  int t_13 = (((int(t_12) << 24) >> 24) + ((int(t_12 >> 8u) << 24) >> 24)) + ((int(t_12 >> 16u) << 24) >> 24);
  total_3 = total_3 + (t_13 + ((int(t_12 >> 24u) << 24) >> 24));
  int own_4 = total_3;
  uint other_5 = subgroupShuffleXor(uint(own_4), 1u);
  int pair_6 = own_4 + int(other_5);
  uint other_7 = subgroupShuffleXor(uint(pair_6), 2u);
  int pair_8 = pair_6 + int(other_7);
  uint other_9 = subgroupShuffleXor(uint(pair_8), 4u);
  int pair_10 = pair_8 + int(other_9);
  if (i_11 == 0) {
    buffer0[row_2] = uint(pair_10);
  }
}
