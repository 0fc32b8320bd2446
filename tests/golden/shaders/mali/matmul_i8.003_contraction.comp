#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_integer_dot_product : require

// contraction
layout(local_size_x = 128) in;
layout(std430, binding = 0) restrict writeonly buffer Buffer0 { uint buffer0[]; };
layout(std430, binding = 1) restrict readonly buffer Buffer1 { uvec4 buffer1[]; };
layout(std430, binding = 2) restrict readonly buffer Buffer2 { uvec4 buffer2[]; };
layout(std430, binding = 3) restrict readonly buffer Buffer3 { uvec4 buffer3[]; };
shared uvec4 tiles_2[120];

void main() {
  int local_1 = int(gl_LocalInvocationID.x);
  int group_0 = int(gl_WorkGroupID.x);
  uint hidden_zero_25 = gl_WorkGroupID.z;
  int sum_3 = 0;
  int sum_4 = 0;
  int sum_5 = 0;
  int sum_6 = 0;
  uint fetched_7 = 0u;
  uint fetched_8 = 0u;
  uint fetched_9 = 0u;
  uint fetched_10 = 0u;
  uint fetched_11 = 0u;
  uint fetched_12 = 0u;
  uint fetched_13 = 0u;
  uint fetched_14 = 0u;
  int i_26 = int(uint(local_1) / uint(2));
  bool t_27 = i_26 < 16;
  if (t_27) {
    int i_28 = int(uint(local_1) % uint(2));
    int i_29 = (min(i_26, 15) * 2) + i_28;
    uvec4 t_30 = buffer1[i_29];
    fetched_7 = t_30.x ^ 2155905152u;
    fetched_8 = t_30.y ^ 2155905152u;
    fetched_9 = t_30.z ^ 2155905152u;
    fetched_10 = t_30.w ^ 2155905152u;
  }
  bool t_31 = i_26 < 32;
  if (t_31) {
    int i_32 = int(uint(local_1) % uint(2));
    int i_33 = (min(i_26, 15) * 2) + i_32;
    uvec4 t_34 = buffer2[i_33];
    fetched_11 = t_34.x;
    fetched_12 = t_34.y;
    fetched_13 = t_34.z;
    fetched_14 = t_34.w;
  }
  if (t_27) {
    int i_35 = int(uint(local_1) % uint(2));
    tiles_2[(i_26 * 3) + i_35] = uvec4(fetched_7, fetched_8, fetched_9, fetched_10);
  }
  if (t_31) {
    int i_36 = int(uint(local_1) / uint(8));
    tiles_2[local_1 + i_36 + 48] = uvec4(fetched_11, fetched_12, fetched_13, fetched_14);
  }
  barrier();
  [[unroll]] for (int run_15 = 0; run_15 < 2; ++run_15) {
    int i_37 = int(uint(local_1) % uint(8));
    int i_38 = i_37 * 9;
    uvec4 s_16 = tiles_2[i_38 + run_15 + 48];
    uvec4 s_17 = tiles_2[i_38 + run_15 + 50];
    uvec4 s_18 = tiles_2[i_38 + run_15 + 52];
    uvec4 s_19 = tiles_2[i_38 + run_15 + 54];
    int i_39 = int(uint(local_1) / uint(8));
    uvec4 s_20 = tiles_2[(i_39 * 3) + run_15];
    sum_3 = sum_3 + dotPacked4x8EXT(int(s_20.x), int(s_16.x));
    sum_4 = sum_4 + dotPacked4x8EXT(int(s_20.x), int(s_17.x));
    sum_5 = sum_5 + dotPacked4x8EXT(int(s_20.x), int(s_18.x));
    sum_6 = sum_6 + dotPacked4x8EXT(int(s_20.x), int(s_19.x));
    sum_3 = sum_3 + dotPacked4x8EXT(int(s_20.y), int(s_16.y));
    sum_4 = sum_4 + dotPacked4x8EXT(int(s_20.y), int(s_17.y));
    sum_5 = sum_5 + dotPacked4x8EXT(int(s_20.y), int(s_18.y));
    sum_6 = sum_6 + dotPacked4x8EXT(int(s_20.y), int(s_19.y));
    sum_3 = sum_3 + dotPacked4x8EXT(int(s_20.z), int(s_16.z));
    sum_4 = sum_4 + dotPacked4x8EXT(int(s_20.z), int(s_17.z));
    sum_5 = sum_5 + dotPacked4x8EXT(int(s_20.z), int(s_18.z));
    sum_6 = sum_6 + dotPacked4x8EXT(int(s_20.z), int(s_19.z));
    sum_3 = sum_3 + dotPacked4x8EXT(int(s_20.w), int(s_16.w));
    sum_4 = sum_4 + dotPacked4x8EXT(int(s_20.w), int(s_17.w));
    sum_5 = sum_5 + dotPacked4x8EXT(int(s_20.w), int(s_18.w));
    sum_6 = sum_6 + dotPacked4x8EXT(int(s_20.w), int(s_19.w));
  }
  barrier();
  int total_21 = sum_3;
  int total_22 = sum_4;
  int total_23 = sum_5;
  int total_24 = sum_6;
  int i_40 = int(uint(local_1) % uint(8));
  if (i_40 < 4) {
    int i_41 = int(uint(local_1) / uint(8));
    uvec4 t_42 = buffer3[i_40];
    float t_43 = max(uintBitsToFloat(floatBitsToUint(float(total_21 - (-125 * int(t_42.x))) * 0.010000001) + hidden_zero_25) * 10., -3.);
    float t_44 = max(uintBitsToFloat(floatBitsToUint(float(total_22 - (-125 * int(t_42.y))) * 0.010000001) + hidden_zero_25) * 10., -3.);
    uint t_45 = (uint((floatBitsToInt(min(t_43, 252.) + 1.2582912e+07) - 1262485504) + 3) & 255u) | ((uint((floatBitsToInt(min(t_44, 252.) + 1.2582912e+07) - 1262485504) + 3) & 255u) << 8u);
    float t_46 = max(uintBitsToFloat(floatBitsToUint(float(total_23 - (-125 * int(t_42.z))) * 0.010000001) + hidden_zero_25) * 10., -3.);
    uint t_47 = t_45 | ((uint((floatBitsToInt(min(t_46, 252.) + 1.2582912e+07) - 1262485504) + 3) & 255u) << 16u);
    float t_48 = max(uintBitsToFloat(floatBitsToUint(float(total_24 - (-125 * int(t_42.w))) * 0.010000001) + hidden_zero_25) * 10., -3.);
    uint t_49 = t_47 | ((uint((floatBitsToInt(min(t_48, 252.) + 1.2582912e+07) - 1262485504) + 3) & 255u) << 24u);
    buffer0[i_40 + (i_41 * 4)] = t_49;
  }
}
