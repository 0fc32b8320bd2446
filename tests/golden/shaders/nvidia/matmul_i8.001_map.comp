#version 450
#extension GL_EXT_control_flow_attributes : require

// map
layout(local_size_x = 128) in;
layout(std430, binding = 0) restrict writeonly buffer Buffer0 { uvec2 buffer0[]; };
layout(std430, binding = 1) restrict readonly buffer Buffer1 { uint buffer1[]; };

void main() {
  int local_1 = int(gl_LocalInvocationID.x);
  int item_0 = int(gl_WorkGroupID.x) * 128 + local_1;
  if (item_0 >= 64) return;
  int i_2 = (int(uint(item_0) % uint(4))) * 32;
  int i_3 = int(uint(item_0) / uint(16));
  uint t_4 = buffer1[i_2 + i_3];
  uint t_5 = uint((int(uint(int(uint(item_0) / uint(4))) % uint(4))) * 8);
  uint t_6 = buffer1[i_2 + i_3 + 4];
  uint t_7 = (uint((int(t_4 >> t_5) << 24) >> 24) & 255u) | ((uint((int(t_6 >> t_5) << 24) >> 24) & 255u) << 8u);
  uint t_8 = buffer1[i_2 + i_3 + 8];
  uint t_9 = buffer1[i_2 + i_3 + 12];
  uint t_10 = (t_7 | ((uint((int(t_8 >> t_5) << 24) >> 24) & 255u) << 16u)) | ((uint((int(t_9 >> t_5) << 24) >> 24) & 255u) << 24u);
  uint t_11 = buffer1[i_2 + i_3 + 16];
  uint t_12 = buffer1[i_2 + i_3 + 20];
  uint t_13 = (uint((int(t_11 >> t_5) << 24) >> 24) & 255u) | ((uint((int(t_12 >> t_5) << 24) >> 24) & 255u) << 8u);
  uint t_14 = buffer1[i_2 + i_3 + 24];
  uint t_15 = buffer1[i_2 + i_3 + 28];
  uint t_16 = (t_13 | ((uint((int(t_14 >> t_5) << 24) >> 24) & 255u) << 16u)) | ((uint((int(t_15 >> t_5) << 24) >> 24) & 255u) << 24u);
  buffer0[item_0] = uvec2(t_10, t_16);
}
