<?xml version="1.0"?>
<!-- Trossen WidowX-250 6DOF without its stock fingers, from the maker's published dimensions and masses. -->
<robot name="wx250s">
  <link name="base"/>

  <joint name="waist" type="revolute">
    <parent link="base"/>
    <child link="turret"/>
    <origin xyz="0 0 0.072"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.1415" upper="3.1415" effort="10" velocity="3.14"/>
  </joint>
  <link name="turret">
    <inertial>
      <origin xyz="0 0 0.007"/>
      <mass value="0.48"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.03865"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.8849" upper="1.9896" effort="20" velocity="3.14"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.017 0 0.191"/>
      <mass value="0.43"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="upper_forearm"/>
    <origin xyz="0.04975 0 0.25"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.1467" upper="1.6057" effort="15" velocity="3.14"/>
  </joint>
  <link name="upper_forearm">
    <inertial>
      <origin xyz="0.108 0 0"/>
      <mass value="0.235"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="forearm_roll" type="revolute">
    <parent link="upper_forearm"/>
    <child link="lower_forearm"/>
    <origin xyz="0.175 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-3.1415" upper="3.1415" effort="2" velocity="3.14"/>
  </joint>
  <link name="lower_forearm">
    <inertial>
      <origin xyz="0.037 0 0"/>
      <mass value="0.22"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="wrist_angle" type="revolute">
    <parent link="lower_forearm"/>
    <child link="wrist"/>
    <origin xyz="0.075 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.7453" upper="2.1467" effort="5" velocity="3.14"/>
  </joint>
  <link name="wrist">
    <inertial>
      <origin xyz="0.042 0 0.011"/>
      <mass value="0.085"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>

  <joint name="wrist_rotate" type="revolute">
    <parent link="wrist"/>
    <child link="flange"/>
    <origin xyz="0.065 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-3.1415" upper="3.1415" effort="1" velocity="3.14"/>
  </joint>
  <link name="flange">
    <inertial>
      <origin xyz="0.022 0 0"/>
      <mass value="0.075"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/>
    </inertial>
  </link>
</robot>
