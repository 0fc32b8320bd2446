#version 450
#extension GL_EXT_control_flow_attributes : require

// map
layout(local_size_x = 128) in;
layout(std430, binding = 0) restrict writeonly buffer Buffer0 { uvec2 buffer0[]; };
layout(std430, binding = 1) restrict readonly buffer Buffer1 { uvec4 buffer1[]; };

void main() {
  int local_1 = int(gl_LocalInvocationID.x);
  int item_0 = int(gl_WorkGroupID.x) * 128 + local_1;
  if (item_0 >= 64) return;
  uint hidden_zero_2 = gl_WorkGroupID.z;
  int i_3 = item_0 * 2;
  uvec4 t_4 = buffer1[i_3];
  float t_5 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_4.x) * 16.) + hidden_zero_2);
  uint t_6 = floatBitsToUint(min(max(t_5 * 0.625, -3.), 251.5) + 6291456.) | 1u;
  int t_7 = (int(t_6) - 1254096896) >> 1;
  uint t_8 = floatBitsToUint(uintBitsToFloat(t_6) - 6291456.);
  float t_9 = uintBitsToFloat(t_8 + hidden_zero_2);
  float t_10 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(floatBitsToUint(t_5 - (t_9 * 1.5996094)) + hidden_zero_2) - (t_9 * 0.00039064884)) + hidden_zero_2);
  int t_11 = t_7 + int(uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_8 & 2139095040u) * 9.536743e-08) | (uint(t_7) << 31u)) < t_10);
  float t_12 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_4.y) * 16.) + hidden_zero_2);
  uint t_13 = floatBitsToUint(min(max(t_12 * 0.625, -3.), 251.5) + 6291456.) | 1u;
  int t_14 = (int(t_13) - 1254096896) >> 1;
  uint t_15 = floatBitsToUint(uintBitsToFloat(t_13) - 6291456.);
  float t_16 = uintBitsToFloat(t_15 + hidden_zero_2);
  float t_17 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(floatBitsToUint(t_12 - (t_16 * 1.5996094)) + hidden_zero_2) - (t_16 * 0.00039064884)) + hidden_zero_2);
  int t_18 = t_14 + int(uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_15 & 2139095040u) * 9.536743e-08) | (uint(t_14) << 31u)) < t_17);
  float t_19 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_4.z) * 16.) + hidden_zero_2);
  uint t_20 = floatBitsToUint(min(max(t_19 * 0.625, -3.), 251.5) + 6291456.) | 1u;
  int t_21 = (int(t_20) - 1254096896) >> 1;
  uint t_22 = floatBitsToUint(uintBitsToFloat(t_20) - 6291456.);
  float t_23 = uintBitsToFloat(t_22 + hidden_zero_2);
  float t_24 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(floatBitsToUint(t_19 - (t_23 * 1.5996094)) + hidden_zero_2) - (t_23 * 0.00039064884)) + hidden_zero_2);
  int t_25 = t_21 + int(uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_22 & 2139095040u) * 9.536743e-08) | (uint(t_21) << 31u)) < t_24);
  uint t_26 = ((uint(t_11 + 3) & 255u) | ((uint(t_18 + 3) & 255u) << 8u)) | ((uint(t_25 + 3) & 255u) << 16u);
  float t_27 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_4.w) * 16.) + hidden_zero_2);
  uint t_28 = floatBitsToUint(min(max(t_27 * 0.625, -3.), 251.5) + 6291456.) | 1u;
  int t_29 = (int(t_28) - 1254096896) >> 1;
  uint t_30 = floatBitsToUint(uintBitsToFloat(t_28) - 6291456.);
  float t_31 = uintBitsToFloat(t_30 + hidden_zero_2);
  float t_32 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(floatBitsToUint(t_27 - (t_31 * 1.5996094)) + hidden_zero_2) - (t_31 * 0.00039064884)) + hidden_zero_2);
  int t_33 = t_29 + int(uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_30 & 2139095040u) * 9.536743e-08) | (uint(t_29) << 31u)) < t_32);
  uvec4 t_34 = buffer1[i_3 + 1];
  float t_35 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_34.x) * 16.) + hidden_zero_2);
  uint t_36 = floatBitsToUint(min(max(t_35 * 0.625, -3.), 251.5) + 6291456.) | 1u;
  int t_37 = (int(t_36) - 1254096896) >> 1;
  uint t_38 = floatBitsToUint(uintBitsToFloat(t_36) - 6291456.);
  float t_39 = uintBitsToFloat(t_38 + hidden_zero_2);
  float t_40 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(floatBitsToUint(t_35 - (t_39 * 1.5996094)) + hidden_zero_2) - (t_39 * 0.00039064884)) + hidden_zero_2);
  int t_41 = t_37 + int(uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_38 & 2139095040u) * 9.536743e-08) | (uint(t_37) << 31u)) < t_40);
  float t_42 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_34.y) * 16.) + hidden_zero_2);
  uint t_43 = floatBitsToUint(min(max(t_42 * 0.625, -3.), 251.5) + 6291456.) | 1u;
  int t_44 = (int(t_43) - 1254096896) >> 1;
  uint t_45 = floatBitsToUint(uintBitsToFloat(t_43) - 6291456.);
  float t_46 = uintBitsToFloat(t_45 + hidden_zero_2);
  float t_47 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(floatBitsToUint(t_42 - (t_46 * 1.5996094)) + hidden_zero_2) - (t_46 * 0.00039064884)) + hidden_zero_2);
  int t_48 = t_44 + int(uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_45 & 2139095040u) * 9.536743e-08) | (uint(t_44) << 31u)) < t_47);
  float t_49 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_34.z) * 16.) + hidden_zero_2);
  uint t_50 = floatBitsToUint(min(max(t_49 * 0.625, -3.), 251.5) + 6291456.) | 1u;
  int t_51 = (int(t_50) - 1254096896) >> 1;
  uint t_52 = floatBitsToUint(uintBitsToFloat(t_50) - 6291456.);
  float t_53 = uintBitsToFloat(t_52 + hidden_zero_2);
  float t_54 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(floatBitsToUint(t_49 - (t_53 * 1.5996094)) + hidden_zero_2) - (t_53 * 0.00039064884)) + hidden_zero_2);
  int t_55 = t_51 + int(uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_52 & 2139095040u) * 9.536743e-08) | (uint(t_51) << 31u)) < t_54);
  uint t_56 = ((uint(t_41 + 3) & 255u) | ((uint(t_48 + 3) & 255u) << 8u)) | ((uint(t_55 + 3) & 255u) << 16u);
  float t_57 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_34.w) * 16.) + hidden_zero_2);
  uint t_58 = floatBitsToUint(min(max(t_57 * 0.625, -3.), 251.5) + 6291456.) | 1u;
  int t_59 = (int(t_58) - 1254096896) >> 1;
  uint t_60 = floatBitsToUint(uintBitsToFloat(t_58) - 6291456.);
  float t_61 = uintBitsToFloat(t_60 + hidden_zero_2);
  float t_62 = uintBitsToFloat(floatBitsToUint(uintBitsToFloat(floatBitsToUint(t_57 - (t_61 * 1.5996094)) + hidden_zero_2) - (t_61 * 0.00039064884)) + hidden_zero_2);
  int t_63 = t_59 + int(uintBitsToFloat(floatBitsToUint(uintBitsToFloat(t_60 & 2139095040u) * 9.536743e-08) | (uint(t_59) << 31u)) < t_62);
  buffer0[item_0] = uvec2(t_26 | ((uint(t_33 + 3) & 255u) << 24u), t_56 | ((uint(t_63 + 3) & 255u) << 24u));
}
