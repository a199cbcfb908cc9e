<!-- A four-legged creature with a bending back and a tail. creature.yaml trains it. -->
<mujoco model="creature">
  <compiler angle="degree"/>
  <option timestep="0.01"/>

  <default>
    <joint axis="0 1 0" armature="0.1" damping="2" stiffness="40"/>
    <!-- With conaffinity at 0, the limbs pass through each other and touch only the floor. -->
    <geom type="capsule" size="0.04" density="500" friction="0.9" conaffinity="0" rgba="0.85 0.55 0.25 1"/>
    <motor ctrlrange="-1 1" gear="50"/>
    <default class="root">
      <joint armature="0" damping="0" stiffness="0"/>
    </default>
    <default class="far">
      <geom rgba="0.55 0.35 0.2 1"/>
    </default>
  </default>

  <worldbody>
    <geom name="floor" type="plane" size="40 40 1" conaffinity="1"/>
    <body name="chest" pos="0 0 0.6">
      <!-- The env reads the first three joints as the distance, the height and the tilt. -->
      <joint name="x" class="root" type="slide" axis="1 0 0"/>
      <joint name="height" class="root" type="slide" axis="0 0 1" ref="0.6"/>
      <joint name="tilt" class="root"/>
      <geom name="chest" fromto="0 0 0 0.35 0 0" size="0.08"/>
      <geom name="head" type="sphere" pos="0.52 0 0.14" size="0.1"/>

      <body name="near_arm" pos="0.3 -0.05 0">
        <joint name="near_shoulder" range="-60 60"/>
        <geom fromto="0 0 0 -0.06 0 -0.27"/>
        <body name="near_paw" pos="-0.06 0 -0.27">
          <joint name="near_elbow" range="-80 20"/>
          <geom fromto="0 0 0 0.06 0 -0.27" size="0.03"/>
        </body>
      </body>
      <body name="far_arm" pos="0.3 0.05 0" childclass="far">
        <joint name="far_shoulder" range="-60 60"/>
        <geom fromto="0 0 0 -0.06 0 -0.27"/>
        <body name="far_paw" pos="-0.06 0 -0.27">
          <joint name="far_elbow" range="-80 20"/>
          <geom fromto="0 0 0 0.06 0 -0.27" size="0.03"/>
        </body>
      </body>

      <body name="hips">
        <joint name="back" range="-25 25" stiffness="120"/>
        <geom name="hips" fromto="0 0 0 -0.35 0 0" size="0.07"/>
        <body name="tail" pos="-0.4 0 0.03">
          <joint name="tail" range="-40 60" stiffness="5" damping="0.5"/>
          <geom fromto="0 0 0 -0.3 0 0.12" size="0.02"/>
        </body>
        <body name="near_thigh" pos="-0.32 -0.05 0">
          <joint name="near_hip" range="-60 60"/>
          <geom fromto="0 0 0 0.08 0 -0.27"/>
          <body name="near_shin" pos="0.08 0 -0.27">
            <joint name="near_knee" range="-20 80"/>
            <geom fromto="0 0 0 -0.08 0 -0.27" size="0.03"/>
          </body>
        </body>
        <body name="far_thigh" pos="-0.32 0.05 0" childclass="far">
          <joint name="far_hip" range="-60 60"/>
          <geom fromto="0 0 0 0.08 0 -0.27"/>
          <body name="far_shin" pos="0.08 0 -0.27">
            <joint name="far_knee" range="-20 80"/>
            <geom fromto="0 0 0 -0.08 0 -0.27" size="0.03"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <!-- The tail has no motor, so it swings on its spring. -->
  <actuator>
    <motor joint="back" gear="70"/>
    <motor joint="near_shoulder"/>
    <motor joint="near_elbow"/>
    <motor joint="far_shoulder"/>
    <motor joint="far_elbow"/>
    <motor joint="near_hip"/>
    <motor joint="near_knee"/>
    <motor joint="far_hip"/>
    <motor joint="far_knee"/>
  </actuator>
</mujoco>
