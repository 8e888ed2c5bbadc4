<?xml version="1.0"?>
<!-- Annin AR4 MK3 without a gripper, from the maker's dimensions and masses. As in the maker's URDF, it reaches along -y. -->
<robot name="ar4">
  <link name="base"/>

  <joint name="joint_1" type="revolute">
    <parent link="base"/>
    <child link="turret"/>
    <origin xyz="0 0 0.092"/>
    <axis xyz="0 0 -1"/>
    <limit lower="-2.967" upper="2.967" effort="0" velocity="1.047"/>
  </joint>
  <link name="turret">
    <inertial>
      <origin xyz="-0.023 -0.043 0.122"/>
      <mass value="0.88"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="joint_2" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 -0.06415 0.07778"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.733" upper="1.5707" effort="0" velocity="1.047"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.039 0.065 0.112"/>
      <mass value="0.58"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="joint_3" type="revolute">
    <parent link="upper_arm"/>
    <child link="elbow"/>
    <origin xyz="0 0 0.305"/>
    <axis xyz="1 0 0"/>
    <limit lower="-1.5533" upper="0.9075" effort="0" velocity="1.047"/>
  </joint>
  <link name="elbow">
    <inertial>
      <origin xyz="0.002 0 -0.024"/>
      <mass value="0.18"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="joint_4" type="revolute">
    <parent link="elbow"/>
    <child link="forearm"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-3.1415" upper="3.1415" effort="0" velocity="1.047"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0 -0.074 0.002"/>
      <mass value="0.35"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="joint_5" type="revolute">
    <parent link="forearm"/>
    <child link="wrist"/>
    <origin xyz="0 -0.22294 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-1.8325" upper="1.8325" effort="0" velocity="1.047"/>
  </joint>
  <link name="wrist">
    <inertial>
      <origin xyz="0.002 0.013 0"/>
      <mass value="0.116"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="joint_6" type="revolute">
    <parent link="wrist"/>
    <child link="flange"/>
    <origin xyz="0 -0.041 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-3.1415" upper="3.1415" effort="0" velocity="1.047"/>
  </joint>
  <link name="flange">
    <inertial>
      <origin xyz="0 -0.009 0"/>
      <mass value="0.014"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>
</robot>
