<?xml version="1.0"?>
<!-- SO-101 follower without its gripper, from the maker's dimensions and masses. Zero is the middle of each joint's travel. -->
<robot name="so101">
  <link name="base"/>

  <joint name="shoulder_pan" type="revolute">
    <parent link="base"/>
    <child link="turret"/>
    <origin xyz="0.03884 0 0.0624"/>
    <axis xyz="0 0 -1"/>
    <limit lower="-1.9198" upper="1.9198" effort="1.9" velocity="4.7"/>
  </joint>
  <link name="turret">
    <inertial>
      <origin xyz="0.031 0 0.025"/>
      <mass value="0.1"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="shoulder_lift" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0.0304 0 0.0542"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.7453" upper="1.7453" effort="1.9" velocity="4.7"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.008 0 0.09"/>
      <mass value="0.103"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="elbow_flex" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.028 0 0.11257"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.69" upper="1.69" effort="1.9" velocity="4.7"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0.098 0 0.003"/>
      <mass value="0.104"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="wrist_flex" type="revolute">
    <parent link="forearm"/>
    <child link="wrist"/>
    <origin xyz="0.1349 0 0.0052"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.658" upper="1.658" effort="1.9" velocity="4.7"/>
  </joint>
  <link name="wrist">
    <inertial>
      <origin xyz="0.039 0.01 0"/>
      <mass value="0.079"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="wrist_roll" type="revolute">
    <parent link="wrist"/>
    <child link="flange"/>
    <origin xyz="0.0611 0 0"/>
    <axis xyz="-1 0 0"/>
    <limit lower="-2.7438" upper="2.8412" effort="1.9" velocity="4.7"/>
  </joint>
  <link name="flange">
    <inertial>
      <origin xyz="0.015 0 0"/>
      <mass value="0.03"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>
</robot>
