"""The Seinfeld Laugh Corpus: subtitles, with the laughs that a program found in the laugh track.

A file has three kinds of entry: a line ``# SPEAKER``; a caption, which is its start in seconds, its lines of text and
its end; and a laugh, which is its time and a line ``**LOL**``.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sarcasm_suite.datasets._base import DataSet, Entry, Layout, TextFile, github
from sarcasm_suite.datasets._parsing import first_lines
from sarcasm_suite.errors import SarcasmError

_CONTEXT_TURNS = 8
_LAUGH = "**LOL**"
_LAUGH_WITHIN_SECONDS = 3  # a later laugh answers something that is seen, not what was said
_TIME = re.compile(r"\d+\.\d{3}")


@dataclass
class _Turn:
    line: int
    speaker: str
    texts: list[str] = field(default_factory=list)
    end: float = 0
    laughs: list[float] = field(default_factory=list)


def _recognises(file: TextFile) -> bool:
    lines = [line.strip() for line in first_lines(file, 10)]
    return any(line.startswith("#") for line in lines) and any(map(_TIME.fullmatch, lines))


def _read(file: TextFile, split: str | None) -> Iterator[Entry]:
    episode = file.path.name.split(".")[1]
    turns: list[dict[str, str]] = []
    for number, turn in enumerate(_turns(file), 1):
        turns = [*turns[-_CONTEXT_TURNS:], {"speaker": turn.speaker, "text": " ".join(turn.texts)}]
        funny = any(time <= turn.end + _LAUGH_WITHIN_SECONDS for time in turn.laughs)
        fields = {"id": f"{episode}-{number}", "turns": turns, "labels.humour": int(funny), "group": episode}
        yield Entry(f"{file.name}, line {turn.line}", fields)


def _turns(file: TextFile) -> list[_Turn]:
    turns: list[_Turn] = []
    speaker = ""
    lines = ((number, line.strip()) for number, line in enumerate(file.lines(), 1) if line.strip())
    for number, line in lines:
        if line.startswith("#"):
            speaker = line[1:].strip(" :")
            continue
        texts: list[str] = []
        last = ""
        for _, last in lines if _TIME.fullmatch(line) else ():
            if _LAUGH in last or last.startswith("# ") or _TIME.fullmatch(last):
                break
            texts.append(last)
        if last == _LAUGH and not texts:
            if turns:
                turns[-1].laughs.append(float(line))
        elif texts and _TIME.fullmatch(last):
            if not turns or turns[-1].speaker != speaker:
                turns.append(_Turn(number, speaker))
            turns[-1].texts += texts
            turns[-1].end = float(last)
        else:
            raise SarcasmError(
                f"{file.name}, line {number}: no whole caption or laugh starts here. Fetch the file again."
            )
    return turns


_EPISODES = """\
af0d1b30389adf35ec850d2e6fc8cc1e03fb0836c1b8c86569ef47fddfc2e1b3 S04E06.The.Watch
0335d999d0a3ab9b7ff601a652bc1324574db7fa8269381840d8fc62385b5461 S04E07.The.Bubble.Boy
4643cf2be6719d136b9582460a68d22f8a38904c9acb60c687b267c8ec890438 S04E08.The.Cheever.Letters
32f611c1b9ec3c518aa3f0a51e0e52c6682a6a24776f1c168f46a68c3a20a266 S04E09.The.Opera
b7edf28e93bf5aec572576c985da82a2c769fed9f79af46925ebf69a52204d67 S04E10.The.Virgin
af3f9bbc727fe140a723d1fe78d42342da1f493c917975b6e047e9d3f23950f7 S04E11.The.Contest
e98821e3f737d2ae63f9f02d72238b695a45d2d13d15c804489e64c866a9e8b2 S04E12.The.Airport
2a8b7c3cf02eb304d096ee1c9113d4ee27024d11f8cc43006b24af83f6761fb2 S04E13.The.Pick
f6856c823517c30f2d9ab17a543d1099cb3ad2f0119877ad8f312deafc6ca3bb S04E15.The.Visa
95e5d0ca996e0913e9ad9c32c4fd583e1c3e43043310e51e5ab054c0941c7999 S04E16.The.Shoes
7413ddda2af3812b415cabef018bdf2fbc227b2bb18deae5a86655e6954ff713 S04E17.The.Outing
54fb4c36f4dfab6f23bc5e364eb64dbddaa48ca52b90bcadc995b21c252445d8 S04E18.The.Old.Man
23a45485b4dd459bb202f9aad0db64c0591d87589e360d321054bb1daf269b62 S04E19.The.Implant
d31e405e37a2a3768470089b92efdbe1d26c76dc08c067d32d048902d81db9aa S04E20.The.Junior.Mint
62e9e77f8bff6731c07773303c29cbaa77c8c82774d625f4abec19699b9669ad S04E21.The.Smelly.Car
1e26045e69185e7aec1ed59eb6b24986931952313bffda6573e1bd07d80c0077 S04E22.The.Handicap.Spot
07e668427e1034610cc9ae3eaf4ba560acd52ce20c164738542fb9d3c5d8f91d S05E01.The.Mango
85eda4335de668aecbd667826ff94f9c1465b903860f05006c721934f52abc83 S05E02.The.Puffy.Shirt
ed8c33b23e7161b39ec02c465552b5dcc6df40e55579ba759dcd3c5015607135 S05E03.The.Glasses
f0facc2a013b58f771c3156c8bc0402c4bb823c145e42900376a3e601dcbf9e0 S05E04.The.Sniffing.Accountant
964011a11d5012ebb7c648c3e6676c8c622b80b6a3556347016b787b719c2aee S05E05.The.Bris
3d990de0736918be3b98fc9e12d3c56d80dcbe2f8f53e9deb06bbaed775ed454 S05E06.The.Lip.Reader
c8b01f0ffdde334c0a2f1b90dd4b726f661013f79117bef10c77b69b99e2d9fe S05E07.The.Non-Fat.Yogurt
c4e2a1cf3e50d7824e9b204d80e2f2f8bb315db13e42247328c03b4cd40fac0a S05E08.The.Barber
cd2559eb664351cc0322792fadbc944a13ff20a7fa9e70dd845d50b36d43cbba S05E09.The.Masseuse
ed33593410304d73f615821689852693847e52c0ef7555d28ad6020e71944039 S05E10.The.Cigar.Store.Indian
3a18a31d048fb8926b2eebe320c64c624a3e6e7065152094a7ed438796efd0ac S05E11.The.Conversion
db08e28411c855e85b004be7193f8a05f50790f957e3231194b5275afb94e985 S05E12.The.Stall
f0eed8ea23bfdc0e0f70d59502b4619252f2b82c28fd2e63275e706cfe8115de S05E13.The.Dinner.Party
e8e2ea1740fff2ecc4df480673d93984f9ea8e4ce49d0cf7a0e53a42e4e6f564 S05E14.The.Marine.Biologist
e6bd0a52d64776c357c6d5f7ef5b02a617eff6f37930b80e358aa1742142cca4 S05E15.The.Pie
4155c57ca46ef7c446e31a9aa7f1429dcb9c49c5b6aa95c05c3aaf8946e41a3e S05E16.The.Stand-In
933cf56d1ec3ccb56ef6e84edc6e6e44f8ac529c66facdabe2e9c2dbd325efbf S05E17.The.Wife
96cfb3d08986d13a9a0d340d8d89c8614c768ede624b38563e92765345deb346 S05E20.The.Fire
a2e79edb3f83da3df576d85c224a2fa43ffffa21ab51b24df401612329d61737 S05E21.The.Hamptons
fee847be81cc0a0e011df46bff3d2d7d6ba573329ac75b0ac28d9082461ab115 S06E06.The.Gymnast
ec41e73aec958c432a08240f161e321c3f33195c998b3f5fbd3ba320be33c726 S06E07.The.Soup
a6ba5676d9361b5e6b87f9268689c3531b0c2995fa10e4a066b69c828e80aea2 S06E08.The.Mom.and.Pop.Store
6d53719f2fa458e6629e5de36834ffc015ec0a3fec244f48867552ffbd656cc6 S06E09.The.Secretary
dc8a76f0e88711255f079b24c412ce894520023cd06d5e98228db817060862bc S06E12.The.Label.Maker
75101db8cef224f58ce1ddc5b1caa7da71638a81437ecc088f03fac803f97a03 S06E13.The.Scofflaw
e4c2a57aa6fb8cd3f75fbf9ed1cc0622789e7822438e2aa0573d2808387800c7 S06E17.The.Kiss.Hello
3f9dd5ddff398b60d1e7eee12d4d15bff91e9ab05a580807a74e8d47ca8cef90 S06E18.The.Doorman
2e920a0c05bb07378ad03864281a7104278918a58647ece417e51bfd376bce21 S06E19.The.Jimmy
3dc8d7f5e1950278f89f5aec2f322eaa9b8cbf29bc0319a4fc568295569317a2 S06E20.The.Doodle
c026f825d5d17565509d2835b34c1216371c5755211da2f0ea9c88be0de9466d S06E21.The.Fusilli.Jerry
95053bdbda5ff1a1152c10f2eabdafc825ed263369da1d8244deb345bb0748a6 S06E22.The.Diplomats.Club
c1525e1a740539451a4460c1bc19f6f0c0cb86b6a37ce69b70bb101ac5920c6f S06E23.The.Face.Painter
214c7c8be1e75a41b1e0d83f69150b0a1a5735f6c14f23445b63ee9fba9feee4 S07E01.The.Engagement
0f095c789b218e41445695f41e0021ff560650791f9ab79bca4557672a31632a S07E02.The.Postponement
7c1182e5beac1550eeed602f26cef9af094ed83331b1f7bfb138d3196d749f91 S07E03.The.Maestro
c599f763f90f29ecdfbb44e95fcb0a448f3659da651b2d3b8a79cd3a8a346d9d S07E04.The.Wink
97b97e9e049c1104ca49e40fa66e93f462b17554e77dfc661456ea46fe3cda1e S07E05.The.Hot.Tub
bb96112d71526701705b88270838d5860d648a692e40ddbfdb886cd3b97c9eb8 S07E06.The.Soup.Nazi
193a7c9bcde899afe0ecb9022144c32e6788941459f2f3505d5d2d76425b00b1 S07E07.The.Secret.Code
1e96880f1ff1fe76dcab44c14337a54cf5a98cf19e615f7aa15b6b6b77dcef87 S07E08.The.Pool.Guy
a8fd3bffaec476877ab8c5ad1a749b6132ef82a8d0929bab7b957ab6d7dffc20 S07E09.The.Sponge
58fceb9e4f29ab77cf165d1d9c40c9363893db2768b22a9eb3bdedb34cfc523f S07E10.The.Gum
b3a5db174d8c043f78681e9c5ef8b5c7efbd04ed7f7639b4769d551f6ee7989b S07E12.The.Caddy
9c9ee74a2c5d703e65157805b836944537ce5792608307079a3eca375db83d85 S07E16.The.Shower.Head
0ba670d022980a2d12290dd0f3382d21a97ec35baffce5d2e08b41d0c291d970 S07E17.The.Doll
6f5917f0f4f4d205af1e953651bc987d7485eadfd8a33d0900a697dfd68e26fb S07E20.The.Calzone
056fa34ecbb718e59a77e7fae75d84b434605359f0656526b3cdee2409542bcd S08E01.The.Foundation
3dd317e96af2e2168b6b31b0d5c0843f46c7af19991b5187837455f95de03e94 S08E02.The.Soul.Mate
722725f9ac12698d13bcaf3574380ddc914e8dbebea20f49b2916831163f28ec S08E03.The.Bizarro.Jerry
ce47601ffe7e8ed160d346c2d2c75b5c07234e55f076ee7c582ea145b73e2cc0 S08E04.The.Little.Kicks
bb759a58410c81b90ab15f59729f8e09c8e49cc50f651bc285c31d079a5b3d27 S08E05.The.Package
23763465f0ba002b8450abf6a6d4f7ff8a455fe60db11cb7fd2daee5dee8f34d S08E06.The.Fatigues
778d0f2cbe5d185fdde7c0fd014dd39ac19fe8c54a5450bc4be1a9775f8f6296 S08E08.The.Chicken.Roaster
5f68f864768a2663f043dca81945f9490c21b9d849223a932c3771c160281290 S08E09.The.Abstinence
dd6a01ff3fb1ed7b2a7a70064d01cb354218a64b788d5c8c6b92ee1a5ac4233c S08E10.The.Andrea.Doria
240d3809eca5da54da398fc54e4059820d150da6686e9f9ef08f28b7bea9cb09 S08E11.The.Little.Jerry
0c4cbef4d8399284264e5f0afb097fdefcf7ffe25ba65a104a56fc1e20335c1f S08E12.The.Money
d2fa7de5140327ed44ad569ae74526fffbf0b98f1d5f6b95973ffe287221dbda S08E13.The.Comeback
8c89b8f03f1289e6174ba60e6df4543ad9df9d522e07fa99348a8298efa4bdb2 S08E14.The.Van.Buren.Boys
759f514d8c0570948757fef31bc460ac967728fb750e59e18712441bf7bad202 S08E15.The.Susie
408f44ab50fc7fe47ae0285b92e797a93691d24ca4a5caf262ccb7d30c8afeac S08E18.The.Nap
ea699e5b30faf89d9d92a0f3e95c09f2b1374595f632511f99db8a3e38bdda7d S08E19.The.Yada.Yada
739275da8f635c30fb8b603fd507155ada128793328ffa742c65d3b85ce7e54f S08E20.The.Millennium
2d9ea5ae1fe80c86ef74b8146dc38e47495328e919431a0a0030176c88284705 S08E21.The.Muffin.Tops
1c538cfa9bd4314df40d2cf08d59a6d95922cdfb35252334199fbab93877fea5 S09E02.The.Voice
e1610fdbc8eefa2e36eb29bb30b81804757f4833acbb8c330a2084ee8345f6fe S09E03.The.Serenity.Now
09e3b7fccf169bd7412aedc42984f6d32d646f86fca83c216f0b2863c8d67b70 S09E04.The.Blood
5337696d51dc3fe37597f95f7686384a27afc579c36e3f05f583e48d5b6755e8 S09E05.The.Junk.Mail
180850f05f761931987d841263440ef708b417f76cc4990df6b4a26290f79fd6 S09E06.The.Merv.Griffin.Show
c10c35cdabe8bf08f05b84b4baffe6fee6477796494bc7026de2819dd4705cba S09E09.The.Apology
e9776bdab3c89cc9f6de8015a4cf603bb7232cb50024208e1907ddca27f86530 S09E10.The.Strike
2a75ff0dce49ab9abbac370ec71421d694565bff1b3fc42f0c392e6c66154fd9 S09E11.The.Dealership
bca4a559a621a86151b6c9ae758bacb47d2d3517a8ee55e895d23b2cc616294f S09E12.The.Reverse.Peephole
23f587a37f39d0d566e00b5999b907dada91f8db6e6d04cd7b4cc2052d14f730 S09E13.The.Cartoon
64fa626f0c1d871387c336d1704575fd691bb82e12fe126eb2b1060d4a6b3516 S09E14.The.Strongbox
ee90147089ec33dad7c7e8ab42719ca0437e4a2fe3106796cb7fe9287e4051de S09E15.The.Wizard
57d8f285aa89fc6d4f3d5066bdb0c4bf0838aef1c6302a3f6e46aa4fc2f874b3 S09E16.The.Burning
00137f0b9e7793248561c083a5c1cc6ca42bb2bdef4f776ec988eb1736bb5fb9 S09E17.The.Bookstore
4c3d48b0ffb43f1663149010b00788b486d3aec6e7648852c73cdd03ba16b5c0 S09E18.The.Frogger
12e2c2b0aae161ba4bf2c4d3674fa400f4d77717fc27cd2c0bd5ca5084f1d775 S09E19.The.Maid
"""
_FILES = {f"Seinfeld.{name}.merged": checksum for checksum, name in map(str.split, _EPISODES.splitlines())}

DATA_SET = DataSet(
    url=github(
        "ranyadshalom/seinfeld_laugh_corpus",
        "b1e1a5208d2d3499144743028205336f8ca34552",
        "seinfeld_laugh_corpus/the_corpus",
    ),
    files=_FILES,
    credit="The Seinfeld Laugh Corpus (ranyadshalom on GitHub), labelled by a program from the laugh track",
    terms="MIT licence",
    layout=Layout("dialogues", dict.fromkeys(_FILES), _recognises, _read),
)
