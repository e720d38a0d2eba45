"""The six kinds of room that have a name, and that `look="random"` samples from."""

from mate_envs.rendering.looks.furniture import (
    decor,
    kitchen,
    lab,
    living_room,
    office,
    ward,
    workshop,
)
from mate_envs.rendering.looks.furniture.palette import Scheme
from mate_envs.rendering.looks.rooms import colours
from mate_envs.rendering.looks.rooms.architecture import (
    curtained_window,
    high_window,
    house_door,
    roller_door,
    swing_door,
    tall_window,
)
from mate_envs.rendering.looks.rooms.plan import Plan, Row

_PLANTS = (decor.fig_tree, decor.yucca)
_UNITS = (kitchen.cabinets, kitchen.open_shelves, kitchen.cabinets, kitchen.narrow_cabinets)

KITCHEN = Plan(
    scheme=Scheme(colours.PAINTED, colours.LINEN, colours.WARM),
    backs=[
        Row(
            main=(kitchen.sink_unit, kitchen.cooker, kitchen.microwave_unit, kitchen.cabinets),
            fillers=_UNITS,
            is_fitted=True,
            flanks=(kitchen.refrigerator, kitchen.oven_tower),
        )
    ],
    sides=(
        Row((kitchen.cabinets, kitchen.oven_tower), _UNITS, [decor.clock], is_fitted=True),
        Row(
            main=(kitchen.breakfast_table, house_door),
            fillers=(curtained_window, living_room.sideboard, decor.yucca),
            hung=(decor.pictures, decor.clock),
        ),
    ),
    front=Row(
        main=(curtained_window, living_room.sideboard, house_door),
        fillers=(decor.fig_tree, decor.pedal_bin),
        hung=(decor.wall_shelves, decor.pictures),
    ),
    corner=(*_PLANTS, decor.pedal_bin),
    is_homely=True,
)

_LOUNGE = (living_room.side_table, living_room.bookcase, living_room.armchair, decor.fig_tree)

LIVING_ROOM = Plan(
    scheme=Scheme(colours.PAINTED, colours.UPHOLSTERY, colours.WARM),
    backs=[
        Row(
            main=(living_room.sofa, living_room.floor_lamp, *features),
            fillers=_LOUNGE,
            hung=(decor.pictures, decor.wall_shelves, decor.clock),
        )
        for features in (
            (curtained_window, living_room.bookcase),
            (curtained_window, living_room.television),
            (living_room.fireplace, living_room.bookcase, living_room.armchair),
            (living_room.television, living_room.bookcase),
        )
    ],
    sides=(
        Row((living_room.television, living_room.armchair), _LOUNGE, [decor.wall_shelves]),
        Row(
            main=(house_door, living_room.sideboard),
            fillers=(living_room.fireplace, living_room.piano, living_room.floor_lamp, decor.yucca),
            hung=(decor.pictures, decor.clock),
        ),
    ),
    front=Row([curtained_window], (*_LOUNGE, living_room.piano), [decor.pictures]),
    corner=_PLANTS,
    is_homely=True,
    rug_chance=0.85,
)

_FILING = (office.filing_cabinets, office.file_shelves, office.low_cupboard, decor.yucca)

OFFICE = Plan(
    scheme=Scheme(colours.NEUTRAL, colours.OFFICE_CLOTH, colours.BRIGHT),
    backs=[
        Row(
            main=(office.desk, office.desk, office.file_shelves, office.filing_cabinets),
            fillers=(office.desk, office.copier, office.water_cooler, decor.fig_tree),
            hung=(office.whiteboard, high_window, high_window, decor.clock, office.noticeboard),
        )
    ],
    sides=(
        Row((tall_window, office.copier), _FILING, (office.noticeboard, decor.clock)),
        Row((swing_door, office.water_cooler), _FILING, (office.whiteboard, decor.pictures)),
    ),
    front=Row([tall_window], _FILING, (decor.pictures, decor.extinguisher)),
    corner=_PLANTS,
)

_NURSING = (ward.crash_cart, ward.waiting_chairs, ward.wheelchair)

WARD = Plan(
    scheme=Scheme(colours.CLINICAL, colours.CLINICAL, colours.COOL),
    backs=[
        Row(
            main=(ward.bed_bay, ward.bed_bay),
            fillers=(ward.bed_bay, tall_window, ward.bed_bay, ward.crash_cart),
            hung=(ward.first_aid_box, decor.clock),
        )
    ],
    sides=(
        Row((tall_window, ward.medicine_cabinet), _NURSING, (ward.eye_chart, decor.clock)),
        Row((swing_door, ward.washbasin), _NURSING, (ward.first_aid_box, decor.pictures)),
    ),
    front=Row(
        main=(swing_door, ward.medicine_cabinet),
        fillers=_NURSING,
        hung=(office.noticeboard, decor.extinguisher),
    ),
    corner=(decor.pedal_bin, decor.yucca),
)

_MACHINES = (workshop.drill_press, workshop.timber, workshop.compressor, workshop.ladder)

WORKSHOP = Plan(
    scheme=Scheme(colours.MACHINE, colours.OFFICE_CLOTH, colours.BRIGHT),
    backs=[
        Row(
            main=(
                workshop.workbench,
                workshop.tool_chest,
                workshop.drill_press,
                workshop.steel_rack,
            ),
            fillers=(workshop.workbench, workshop.timber, workshop.compressor, workshop.ladder),
            hung=(high_window, workshop.fuse_box, decor.warning_sign, decor.clock),
        )
    ],
    sides=(
        Row((roller_door, workshop.lockers), _MACHINES, (decor.extinguisher, workshop.fuse_box)),
        Row((workshop.workbench, workshop.steel_rack), _MACHINES, [decor.warning_sign]),
    ),
    front=Row(
        main=(swing_door, workshop.tool_chest),
        fillers=(workshop.steel_rack, workshop.lockers, workshop.timber),
        hung=(high_window, office.noticeboard),
    ),
    corner=[decor.pedal_bin],
    has_safety_line=True,
)

_STORES = (lab.safety_cabinet, lab.gas_cylinders, lab.sample_fridge)

LAB = Plan(
    scheme=Scheme(colours.LABORATORY, colours.CLINICAL, colours.BRIGHT),
    backs=[
        Row(
            main=(lab.fume_hood, lab.lab_bench, lab.analyser_bench, lab.lab_sink),
            fillers=(lab.lab_bench, lab.glassware_cabinet),
            hung=(lab.periodic_table, decor.warning_sign, decor.clock),
            is_fitted=True,
            flanks=(lab.sample_fridge, lab.glassware_cabinet),
        )
    ],
    sides=(
        Row((lab.lab_bench, lab.analyser_bench), _STORES, (high_window, decor.warning_sign)),
        Row((swing_door, lab.lab_coats, lab.glassware_cabinet), _STORES, [decor.extinguisher]),
    ),
    front=Row((tall_window, lab.lab_sink), _STORES, (office.whiteboard, decor.clock)),
    corner=[decor.pedal_bin],
)

PLANS = {
    "kitchen": KITCHEN,
    "living_room": LIVING_ROOM,
    "office": OFFICE,
    "ward": WARD,
    "workshop": WORKSHOP,
    "lab": LAB,
}
