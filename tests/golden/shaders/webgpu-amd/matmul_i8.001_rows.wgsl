enable subgroups;
enable subgroup_size_control;
diagnostic(off, subgroup_uniformity);

// rows
@group(0) @binding(0) var<storage, read_write> buffer0: array<u32>;
@group(0) @binding(1) var<storage, read> buffer1: array<u32>;

@compute @workgroup_size(128)
@subgroup_size(32)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(subgroup_id) subgroup: u32, @builtin(subgroup_invocation_id) lane: u32) {
  let local_1 = i32(min(subgroup * 32u + lane, 127u));
  let group_0 = i32(group.x);
  let row_2 = (group_0 * 16i) + (i32(u32(local_1) / u32(8i)));
  var total_3 = 0i;
  let i_11 = i32(u32(local_1) % u32(8i));
  let t_12 = buffer1[i_11 + (row_2 * 8i)];
  let t_13 = (((bitcast<i32>(t_12) << 24u) >> 24u) + ((bitcast<i32>(t_12 >> 8u) << 24u) >> 24u)) + ((bitcast<i32>(t_12 >> 16u) << 24u) >> 24u);
  total_3 = total_3 + (t_13 + ((bitcast<i32>(t_12 >> 24u) << 24u) >> 24u));
  let own_4 = total_3;
  let other_5 = subgroupShuffleXor(bitcast<u32>(own_4), 1u);
  let pair_6 = own_4 + bitcast<i32>(other_5);
  let other_7 = subgroupShuffleXor(bitcast<u32>(pair_6), 2u);
  let pair_8 = pair_6 + bitcast<i32>(other_7);
  let other_9 = subgroupShuffleXor(bitcast<u32>(pair_8), 4u);
  let pair_10 = pair_8 + bitcast<i32>(other_9);
  if (i_11 == 0i) {
    buffer0[row_2] = bitcast<u32>(pair_10);
  }
}
