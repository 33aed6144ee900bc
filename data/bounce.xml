<?xml version="1.0" encoding="UTF-8"?>
<!-- A 0.1 kg ball is dropped off-centre into the bowl z = 0.6 (x^2 + y^2), and bounces. -->
<Model>
  <Reference_Marker id="11" body_id="1" pos_x="-0.5" pos_y="-0.5" pos_z="0.3"/>
  <Reference_Marker id="12" body_id="1" pos_x="-0.5" pos_y="0" pos_z="0.15"/>
  <Reference_Marker id="13" body_id="1" pos_x="-0.5" pos_y="0.5" pos_z="0.3"/>
  <Reference_Marker id="21" body_id="1" pos_x="0" pos_y="-0.5" pos_z="0.15"/>
  <Reference_Marker id="22" body_id="1" pos_x="0" pos_y="0" pos_z="0"/>
  <Reference_Marker id="23" body_id="1" pos_x="0" pos_y="0.5" pos_z="0.15"/>
  <Reference_Marker id="31" body_id="1" pos_x="0.5" pos_y="-0.5" pos_z="0.3"/>
  <Reference_Marker id="32" body_id="1" pos_x="0.5" pos_y="0" pos_z="0.15"/>
  <Reference_Marker id="33" body_id="1" pos_x="0.5" pos_y="0.5" pos_z="0.3"/>
  <Reference_DeformSurface id="1" label="bowl" u_span="1" v_span="1" end_type="PARABOLIC"
                           num_marker_row="3" num_marker_col="3">
    11 12 13
    21 22 23
    31 32 33
  </Reference_DeformSurface>

  <Body_Point id="2" mass="0.1" v_ic_y="0.2"/>
  <Reference_Marker id="100" body_id="2" pos_x="0.2" pos_y="0" pos_z="0.5"/>
  <Force_PTdSF id="1" i_marker_id="100" ref_surface_id="1" radius="0.05"
               force_model="POISSON" penalty="2e4" restitution_coefficient="0.8"/>
  <Force_Gravity kgrav="-9.81"/>
  <Post_Graphic id="1" type="DeformSurface" surface_id="1" nseg_u="16" nseg_v="16"/>
</Model>
