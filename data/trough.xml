<?xml version="1.0" encoding="UTF-8"?>
<!-- A 1 kg bead swings without friction in the trough z = x^2, from rest at x = 0.5 m. -->
<Model>
  <Reference_Marker id="11" body_id="1" pos_x="-1" pos_y="-0.5" pos_z="1"/>
  <Reference_Marker id="12" body_id="1" pos_x="-1" pos_y="0.5" pos_z="1"/>
  <Reference_Marker id="21" body_id="1" pos_x="-0.5" pos_y="-0.5" pos_z="0.25"/>
  <Reference_Marker id="22" body_id="1" pos_x="-0.5" pos_y="0.5" pos_z="0.25"/>
  <Reference_Marker id="31" body_id="1" pos_x="0" pos_y="-0.5" pos_z="0"/>
  <Reference_Marker id="32" body_id="1" pos_x="0" pos_y="0.5" pos_z="0"/>
  <Reference_Marker id="41" body_id="1" pos_x="0.5" pos_y="-0.5" pos_z="0.25"/>
  <Reference_Marker id="42" body_id="1" pos_x="0.5" pos_y="0.5" pos_z="0.25"/>
  <Reference_Marker id="51" body_id="1" pos_x="1" pos_y="-0.5" pos_z="1"/>
  <Reference_Marker id="52" body_id="1" pos_x="1" pos_y="0.5" pos_z="1"/>
  <Reference_DeformSurface id="1" label="trough" u_span="1" v_span="1" end_type="PARABOLIC"
                           num_marker_row="5" num_marker_col="2">
    11 12
    21 22
    31 32
    41 42
    51 52
  </Reference_DeformSurface>

  <Body_Point id="2" mass="1"/>
  <Reference_Marker id="100" body_id="2" pos_x="0.5" pos_y="0" pos_z="0.25"/>
  <Constraint_PTdSF id="1" i_marker_id="100" ref_surface_id="1"/>
  <Force_Gravity kgrav="-9.81"/>
  <Post_Graphic id="1" type="DeformSurface" surface_id="1" nseg_u="20" nseg_v="4"/>
</Model>
