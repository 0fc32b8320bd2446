#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require

// pack_weights
layout(local_size_x = 32) in;
layout(std430, binding = 0) restrict writeonly buffer Buffer0 { uvec4 buffer0[]; };
layout(std430, binding = 1) restrict readonly buffer Buffer1 { uvec4 buffer1[]; };
shared uvec4 tile_2[32];

void main() {
  int local_1 = int(gl_SubgroupID * 32u + gl_SubgroupInvocationID);
  int group_0 = int(gl_WorkGroupID.x);
  uint fetched_3 = 0u;
  uint fetched_4 = 0u;
  uint fetched_5 = 0u;
  uint fetched_6 = 0u;
  int i_12 = int(uint(local_1) / uint(16));
  int i_13 = int(uint(int(uint(local_1) / uint(4))) % uint(4));
  bool t_14 = ((group_0 * 4) + (i_12 * 2) + (int(uint(int(uint(local_1) / uint(2))) % uint(2))) + (i_13 * 8)) < 16;
  uvec4 t_15 = uvec4(0u);
  if (t_14) t_15 = buffer1[(group_0 * 8) + (i_12 * 4) + (i_13 * 16) + (int(uint(local_1) % uint(4)))];
  fetched_3 = t_15.x;
  fetched_4 = t_15.y;
  fetched_5 = t_15.z;
  fetched_6 = t_15.w;
  tile_2[local_1] = uvec4(fetched_3, fetched_4, fetched_5, fetched_6);
  barrier();
  coopmat<int8_t, gl_ScopeSubgroup, 32, 16, gl_MatrixUseB> b_7;
  coopMatLoad(b_7, tile_2, 0, 2, gl_CooperativeMatrixLayoutColumnMajor);
  uint word_8 = uint(pack32(i8vec4(b_7[0], b_7[1], b_7[2], b_7[3])));
  uint word_9 = uint(pack32(i8vec4(b_7[4], b_7[5], b_7[6], b_7[7])));
  uint word_10 = uint(pack32(i8vec4(b_7[8], b_7[9], b_7[10], b_7[11])));
  uint word_11 = uint(pack32(i8vec4(b_7[12], b_7[13], b_7[14], b_7[15])));
  buffer0[(group_0 * 32) + local_1] = uvec4(word_8, word_9, word_10, word_11);
}
