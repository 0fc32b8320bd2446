enable subgroups;
diagnostic(off, subgroup_uniformity);

// rows
@group(0) @binding(0) var<storage, read_write> buffer0: array<vec4u>;
@group(0) @binding(1) var<storage, read> buffer1: array<vec4u>;

@compute @workgroup_size(128)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(subgroup_id) subgroup: u32, @builtin(subgroup_invocation_id) lane: u32) {
  let local_1 = i32(min(subgroup * 32u + lane, 127u));
  let group_0 = i32(group.x);
  let hidden_zero_27 = group.z;
  let row_2 = (group_0 * 4i) + (i32(u32(local_1) / u32(32i)));
  var total_3 = bitcast<f32>(4286578687u + hidden_zero_27);
  let i_28 = (i32(u32(local_1) % u32(32i))) + (row_2 * 32i);
  let t_29 = buffer1[i_28];
  let t_30 = bitcast<f32>(t_29.x);
  let t_31 = bitcast<f32>(t_29.y);
  let t_32 = bitcast<f32>(t_29.z);
  let t_33 = bitcast<f32>(t_29.w);
  total_3 = max(total_3, max(max(max(t_30, t_31), t_32), t_33));
  let own_4 = total_3;
  let other_5 = subgroupShuffleXor(bitcast<u32>(own_4), 1u);
  let pair_6 = max(own_4, bitcast<f32>(other_5));
  let other_7 = subgroupShuffleXor(bitcast<u32>(pair_6), 2u);
  let pair_8 = max(pair_6, bitcast<f32>(other_7));
  let other_9 = subgroupShuffleXor(bitcast<u32>(pair_8), 4u);
  let pair_10 = max(pair_8, bitcast<f32>(other_9));
  let other_11 = subgroupShuffleXor(bitcast<u32>(pair_10), 8u);
  let pair_12 = max(pair_10, bitcast<f32>(other_11));
  let other_13 = subgroupShuffleXor(bitcast<u32>(pair_12), 16u);
  let pair_14 = max(pair_12, bitcast<f32>(other_13));
  var total_15 = 0f;
  let t_34 = bitcast<f32>(bitcast<u32>(pair_14) + hidden_zero_27);
  let t_35 = bitcast<f32>(bitcast<u32>(exp2((t_30 - t_34) * 1.442695f)) + hidden_zero_27);
  let t_36 = bitcast<f32>(bitcast<u32>(exp2((t_31 - t_34) * 1.442695f)) + hidden_zero_27);
  let t_37 = bitcast<f32>(bitcast<u32>(exp2((t_32 - t_34) * 1.442695f)) + hidden_zero_27);
  let t_38 = bitcast<f32>(bitcast<u32>(exp2((t_33 - t_34) * 1.442695f)) + hidden_zero_27);
  total_15 = total_15 + (((t_35 + t_36) + t_37) + t_38);
  let own_16 = total_15;
  let other_17 = subgroupShuffleXor(bitcast<u32>(own_16), 1u);
  let pair_18 = own_16 + bitcast<f32>(other_17);
  let other_19 = subgroupShuffleXor(bitcast<u32>(pair_18), 2u);
  let pair_20 = pair_18 + bitcast<f32>(other_19);
  let other_21 = subgroupShuffleXor(bitcast<u32>(pair_20), 4u);
  let pair_22 = pair_20 + bitcast<f32>(other_21);
  let other_23 = subgroupShuffleXor(bitcast<u32>(pair_22), 8u);
  let pair_24 = pair_22 + bitcast<f32>(other_23);
  let other_25 = subgroupShuffleXor(bitcast<u32>(pair_24), 16u);
  let pair_26 = pair_24 + bitcast<f32>(other_25);
  let t_39 = bitcast<f32>(bitcast<u32>(pair_26) + hidden_zero_27);
  buffer0[i_28] = vec4u(bitcast<u32>(t_35 / t_39), bitcast<u32>(t_36 / t_39), bitcast<u32>(t_37 / t_39), bitcast<u32>(t_38 / t_39));
}
