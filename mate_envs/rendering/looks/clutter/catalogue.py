"""Which clutter suits which room, and what it could be mistaken for."""

from enum import Enum, auto
from typing import NamedTuple

from mate_envs.rendering.looks.clutter.things import desk, kitchen, medical, tools, unseen
from mate_envs.rendering.looks.clutter.things.parts import Family
from mate_envs.rendering.looks.option import ROOM_KINDS
from mate_envs.rendering.looks.sampler import Families


class Size(Enum):
    """How much space a thing needs. Low and tiny things fit below the hands."""

    TALL = auto()
    LOW = auto()
    TINY = auto()


class Kind(NamedTuple):
    """A family of clutter.

    Attributes:
        family: Models one thing.
        size: How much space it needs.
        nouns: What a person could call it. It is left out if an instruction has one of these.
        rooms: The kinds of room that it suits.
    """

    family: Family
    size: Size
    nouns: tuple[str, ...]
    rooms: tuple[str, ...] = ROOM_KINDS


_HOME = ("kitchen", "living_room")
_MEALS = (*_HOME, "office", "ward")
_READING = ("living_room", "office", "ward", "lab")
_DESKS = ("office", "lab")
_BENCHES = ("workshop", "lab")
_WORKSHOP = ("workshop",)
_CLINICAL = ("ward", "lab")
_CUP = ("cup", "mug", "glass", "tumbler", "beaker")
_CAN = ("can", "tin", "canister", "tube", "coke", "soda")
_BOTTLE = ("bottle", "flask", "thermos")
_BOX = ("box", "carton", "parcel", "package", "packet", "bar")

USUAL = (
    Kind(kitchen.mug, Size.TALL, _CUP),
    Kind(kitchen.drinking_glass, Size.TALL, _CUP, _MEALS),
    Kind(kitchen.bowl, Size.TALL, ("bowl", "dish", "cup"), _HOME),
    Kind(kitchen.round_fruit, Size.TALL, ("fruit", "apple", "orange", "tomato", "ball"), _MEALS),
    Kind(kitchen.drink_can, Size.TALL, _CAN, (*_MEALS, "workshop")),
    Kind(kitchen.drink_bottle, Size.TALL, _BOTTLE, (*_HOME, *_BENCHES)),
    Kind(kitchen.jam_jar, Size.TALL, ("jar", "tub", "pot", *_CAN), ("kitchen",)),
    Kind(kitchen.food_box, Size.TALL, _BOX, ("kitchen", "ward")),
    Kind(kitchen.plate, Size.LOW, ("plate", "dish", "biscuit", "cookie"), _MEALS),
    Kind(kitchen.cutlery, Size.LOW, ("cutlery", "knife", "spoon"), ("kitchen", "ward")),
    Kind(kitchen.banana, Size.LOW, ("fruit", "banana"), _MEALS),
    Kind(kitchen.sugar_lumps, Size.TINY, ("sugar", "cube"), _HOME),
    Kind(desk.book_stack, Size.TALL, ("book",), ("living_room", "office")),
    Kind(desk.pen_holder, Size.TALL, ("pen", "pencil", "pot", *_CUP), (*_DESKS, "workshop")),
    Kind(desk.stapler, Size.TALL, ("stapler",), ("office",)),
    Kind(desk.potted_plant, Size.TALL, ("plant", "pot", "vase"), _MEALS),
    Kind(desk.candle, Size.TALL, ("candle",), ("living_room",)),
    Kind(desk.book, Size.LOW, ("book",), (*_READING, "kitchen")),
    Kind(desk.papers, Size.LOW, ("paper", "sheet", "letter"), (*_READING, "workshop")),
    Kind(desk.sticky_notes, Size.LOW, ("note",), _DESKS),
    Kind(desk.phone, Size.LOW, ("phone",)),
    Kind(desk.pen, Size.LOW, ("pen", "marker")),
    Kind(desk.computer_mouse, Size.LOW, ("mouse",), _DESKS),
    Kind(desk.remote_control, Size.LOW, ("remote",), ("living_room", "ward")),
    Kind(desk.eraser, Size.TINY, ("eraser",), _DESKS),
    Kind(desk.coins, Size.TINY, ("coin",)),
    Kind(tools.paint_tin, Size.TALL, ("jar", "tub", *_CAN), _WORKSHOP),
    Kind(tools.parcel, Size.TALL, _BOX, (*_BENCHES, "office")),
    Kind(tools.screwdriver, Size.LOW, ("tool", "screwdriver"), _BENCHES),
    Kind(tools.spanner, Size.LOW, ("tool", "spanner", "wrench"), _WORKSHOP),
    Kind(tools.hammer, Size.LOW, ("tool", "hammer"), _WORKSHOP),
    Kind(tools.tape_roll, Size.LOW, ("roll", "tape"), (*_BENCHES, "office")),
    Kind(tools.tape_measure, Size.LOW, ("tool", "measure"), _WORKSHOP),
    Kind(tools.hex_nut, Size.TINY, ("nut",), _BENCHES),
    Kind(tools.battery, Size.TINY, ("battery", "batteries")),
    Kind(medical.beaker, Size.TALL, (*_CUP, "jar"), ("lab",)),
    Kind(medical.conical_flask, Size.TALL, (*_BOTTLE, "vase"), ("lab",)),
    Kind(medical.sample_tubes, Size.TALL, ("tube", "rack"), _CLINICAL),
    Kind(medical.pill_bottle, Size.TALL, (*_BOTTLE, "jar", "pill"), _CLINICAL),
    Kind(medical.tissues, Size.TALL, (*_BOX, "tissue"), (*_CLINICAL, "living_room")),
    Kind(medical.petri_dish, Size.LOW, ("dish",), ("lab",)),
    Kind(medical.blister_pack, Size.LOW, ("pill", "tablet"), ("ward",)),
    Kind(medical.syringe, Size.LOW, ("syringe",), _CLINICAL),
    Kind(medical.capsule_pill, Size.TINY, ("pill", "capsule"), _CLINICAL),
)
UNSEEN = (
    Kind(unseen.teapot, Size.TALL, ("teapot", "pot", "jug", "kettle")),
    Kind(unseen.hourglass, Size.TALL, ("hourglass", "timer")),
    Kind(unseen.alarm_clock, Size.TALL, ("clock", "timer")),
    Kind(unseen.rubber_duck, Size.TALL, ("toy", "duck")),
    Kind(unseen.chess_piece, Size.TALL, ("chess", "mill", "shaker")),
    Kind(unseen.toy_car, Size.LOW, ("toy", "car")),
    Kind(unseen.doughnut, Size.LOW, ("doughnut", "donut")),
    Kind(unseen.scissors, Size.LOW, ("tool", "scissors")),
    Kind(unseen.dominoes, Size.LOW, ("domino",)),
    Kind(unseen.comb, Size.LOW, ("comb",)),
    Kind(unseen.wristwatch, Size.LOW, ("watch",)),
    Kind(unseen.die, Size.TINY, ("die", "dice", "cube")),
    Kind(unseen.marble, Size.TINY, ("marble", "ball")),
    Kind(unseen.toy_brick, Size.TINY, ("toy", "brick", "block")),
)


def suitable(size: Size, room: str, words: set[str]) -> Families[Kind]:
    """Returns the kinds of that `size` that suit the `room` and that none of the `words` names."""

    def among(kinds: tuple[Kind, ...]) -> list[Kind]:
        sized = [kind for kind in kinds if kind.size is size]
        # The plain room and the unseen rooms are of no kind that is listed here.
        at_home = [kind for kind in sized if room in kind.rooms] or sized
        return [kind for kind in at_home if words.isdisjoint(kind.nouns)]

    return Families(among(USUAL), among(UNSEEN))


def decoys(words: set[str]) -> Families[Kind]:
    """Returns the usual cans, bottles and cups of all rooms that none of the `words` names."""
    upright = {*_CAN, *_BOTTLE, *_CUP}
    kinds = [kind for kind in USUAL if kind.size is Size.TALL and upright.intersection(kind.nouns)]
    return Families([kind for kind in kinds if words.isdisjoint(kind.nouns)], [])
