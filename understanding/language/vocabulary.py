"""The word lists, in English, Hungarian and Chinese.

Entries are in folded form: lower case, without accents. In a list, `_` stands for a space.
"""


def _list(text: str) -> frozenset[str]:
    return frozenset(entry.replace("_", " ") for entry in text.split())


def _table(text: str) -> dict[str, float]:
    """Read `value: entry entry; ...` into a mapping from each entry to its value."""
    rows = (row.split(":") for row in text.split(";"))
    return {entry: float(value) for value, entries in rows for entry in _list(entries)}


# Words

# Common in English, and no Hungarian word, so that one of them tells the language.
ENGLISH = _list("""the and of to for in with my me you what how please it on at from this that we
    are have want need can would like was will your our by""")
ARTICLES = _list("a an the az")
LINKS = ARTICLES | _list("is be s")
FUNCTION_WORDS = (
    ENGLISH
    | ARTICLES
    | _list("""i im ive id ill s d ll m re ve t am is be been being were do does did has had having
    could should shall may might must he she they them us him her his its their there here these
    those or as so if then than into onto about around near over up out off some something one ones
    just also too very really which who whom whose when where why whether such via per e g eg etc
    egy es vagy hogy meg en te mi ti ez ezt azt itt ott van volt lesz lenne legyen nekem
    的 了 我 你 您 们 是 在 吧 啊 呀 个 和""")
)
NEGATIONS = _list("""no not non never neither nor none without dont don doesn didn isn aren wasn
    won cannot nem ne se sem nincs nelkul 不 没 别 无 非""")
# With one of these, a single mention can serve two fields: "we are both carriers".
SHARING = _list("""both each same all neither equal square we parents
    mindket mindketto mindketten mindkettonk egyikunk ugyanaz 都 均 同""")
# With a capital, these function words are names.
ALSO_NAMES = _list("may will")
# What a model writes for a value that it does not have.
PLACEHOLDERS = _list("""unknown unspecified specified provided given not none null nil na n tbd
    placeholder example sample string str text value name id number current specific user
    particular certain default insert enter ismeretlen""")
# Words that say nothing of what a field is about.
GENERIC = _list("""is has have include includes included including flag indicate indicates
    indicating true false value values type types kind option optional default specify specifies
    specified set use used given should list name id number num get return returns returned result
    results information info data format user want wants only search find filter request allowed
    available possible desired preferred preference specific based otherwise""")
# Words of one group stand for each other when a choice or a field is looked for.
SYNONYMS = tuple(
    map(
        _list,
        (
            "add create new insert",
            "delete remove erase drop",
            "update change edit modify",
            "buy purchase purchasing",
            "kid kids child children",
            "people person persons traveler travelers traveller travellers passenger passengers "
            "rider riders guest guests adult adults seat seats ticket tickets party fo ember 人 位",
            "bed beds bedroom bedrooms",
            "mother mom mum wife maternal anya felesegem 母 妈 妻",
            "father dad husband paternal apa ferjem 父 爸 夫",
        ),
    )
)
# What comes before a value that is not meant. "Why not Paris", "did not order 5" and "it is not in
# Paris yet" do mean theirs.
RULING_OUT = (
    r"\bnot\b(?<!why not)(?<!\bor not)(?<!did not)(?<!does not)(?<!do not)(?<!can not)"
    r"(?!(?<=s not|e not) (?:in|at|on)\b)|(?<=\w )(?:is|was)n't(?! (?:in|at|on)\b)"
    r"|\b(?:instead of|rather than|except)\b|\b(?:do|did) ?n[o']?t (?:want|mean)\b"
    r"|(?<!\w )\bdo ?n[o']?t\b|(?<!miert )\bnem\b|(?<!是)不是|(?<!要)不要|而非"
)
LEADING_IN = ARTICLES | _list("my to by in on at for from with number 在 去 到 用 从 订 单")
# What comes after one.
TAKING_BACK = (
    r" helyett\b|\W{1,5}(?:(?:i meant(?! to)|was a typo|make that|no,? wait|akarom mondani)\b"
    r"|(?:sorry|oops|no|bocs|bocsanat)(?:,? i mean|, ?\d)|actually,? \d|我?说错了|不对,)"
)

# Fields, known by a word of their name

PROSE = _list("reason message note notes comment description text body feedback details problem")
PLACES = _list("""city town location loc place destination origin address area region country where
    station airport varos telepules helyszin hova honnan hol 城 址 哪""")
IDENTIFIERS = _list("number id no code szam szama azonosito 号")
AMOUNTS = _list("amount sum quantity qty osszeg mennyiseg 额")
SHARES = _list("rate ratio share fraction proportion")
COUNTS = _list("number num n count quantity quantities qty")
DATE_PARTS = _list("year month day hour minute")
# A date-time that may stand for a whole day.
BOUNDS = _list("from to since until after before date min max")
# How a field's name, and the word before a value, say which end of a journey or period is meant.
STARTS = _list("from origin source start starting departure pickup since begin 从")
ENDS = _list("to destination target end until till arrival dropoff return 到 去")
# A field with one of these words may take a value that the user ruled out; a name, also with OLD.
EXCLUDING = _list("""exclude excluded excludes excluding exclusion exclusions except avoid without
    omit ignore unwanted replace replaced kiveve nelkul kizart 除""")
OLD = _list("old previous current original wrong remove skip regi 旧 原")
MAKERS = _list("by artist author director singer composer writer creator")

# Inflection

# What may follow a Hungarian stem: a plural or possessive, then a case.
HUNGARIAN_ENDING = (
    r"(?:[aeo]?k|j?[ae]i?|[aeo]?[md]|i|[aeo]?s)?"
    r"(?:b[ae]n?|[brt]ol|r[ae]|h[eo]z|n[ae][kl]|v[ae]l|(?<=(.))\1[ae]l"
    r"|ig|ert|kent|[aeo]?[nt]|ott|ett)?"
)
# Case endings with their accents, which mark a reply as more than a bare name.
HUNGARIAN_CASES = r"(?:b[ae]n|[brt][óő]l|h[oeö]z|n[áé]l|n[ae]k|[áé]v[ae]l|[áé](?:b[ae]|r[ae]|[nt]))"
# Names in other languages end like this too: London, Cuba.
HUNGARIAN_SHORT_CASES = r"(?:b[ae]|r[ae]|[oeö]n|ig|[oeö]tt|[aeoö]t|(.)\1[ae]l)"
ENGLISH_ENDING = r"e?s"
SUFFIXES = _list("s es e y ies ed ing er al ly ic ics ist ists ion ation ian an n ish")

# Numbers

HUNGARIAN_NUMERALS = _table("""0: nulla; 1: egy; 2: ketto kett ket; 3: harom harm; 4: negy; 5: ot;
    6: hat; 7: het; 8: nyolc; 9: kilenc; 10: tizen tiz; 20: huszon husz; 30: harminc; 40: negyven;
    50: otven; 60: hatvan; 70: hetven; 80: nyolcvan; 90: kilencven; 100: szaz; 1e3: ezer ezr;
    1e6: millio; 1e9: milliard""")
HUNGARIAN_NUMERAL_ENDING = r"[aeo]?[nt]|[aeo]s|kor|r[ae]|ig|sz[eo]r|[aeo]dik\w{0,3}"
HUNGARIAN_ORDINALS = _table("1: elso elsot elseje elsejen; 2: masodik masodikat masodikan")
CHINESE_NUMERALS = "零〇一二两三四五六七八九十百千万亿"
CHINESE_IDIOMS = _list("一下 一起 一些 一定 一样 一直 一般 一共 一切 一半 万一 统一 唯一 零下")
SCALES = _table("""12: dozen tucat; 100: hundred; 1e3: thousand k ezer 千; 1e4: 万;
    1e6: million m mn millio; 1e8: 亿; 1e9: billion b bn milliard; 1e12: trillion""")
PERCENT = _list("% percent per_cent pct percentage percentile szazalek szazalekos szazalekot")
MINUS = _list("minus negative minusz 负 零下")
# After one of these, a sum may be written with a minus.
LOSSES = _list("loss_of deficit_of decrease_of decline_of drop_of 亏损")
# These two keep their accents: "fél" is "half", and "fel" is "up".
FRACTIONS = _table("0.5: half fél fele felét felet 半; 0.25: a_quarter one_quarter negyedét")
PARTIAL = _list("""part_of partial partially partly portion some_of a_third one_third two_thirds
    quarters_of részét részben részleges harmadát 部分 分之一""")
# These narrow a request down without saying to how much: "refund only the shipping".
NARROWING = _list("just_the only_the only_for except all_but csak_a csak_az kiveve 只退 只要 除了")
# Words that imply a number without being one.
IMPLIED = _table("""0: from_rest at_rest stationary;
    1: single once alone myself solo egyedul; 2: double twice couple pair; 3: triple thrice;
    12: dozen tucat""")
# How often a year something happens, for a field with one of the words in RATES.
FREQUENCIES = _table("""1: annual annually yearly; 2: semiannually semi-annually; 4: quarterly;
    12: monthly; 52: weekly; 365: daily""")
RATES = _list("times frequency compounded compounding")
# Where paging starts. Nobody says so, and nobody would want to be asked.
FIRST_PAGE = {"offset": 0, "skip": 0, "page": 1}
# After these, "one" is a pronoun.
BEFORE_ONE = _list("good new this that which no other last next first second third fourth fifth")
# Before a unit, these mean one of it.
ONE_OF = _list("a an each every per next last past upcoming")

# Each unit's size in the base unit of its dimension.
UNITS = {
    "time": _table("""0.001: ms millisecond milliseconds;
        1: s sec secs second seconds masodperc mp 秒;
        60: min mins minute minutes perc percet percig percre perces 分钟;
        3600: h hr hrs hour hours ora orat oraig orara oras 小时 个小时;
        86400: day days night nights nap napot napig napra napos ej ejszaka ejszakara 天 晚;
        604800: week weeks het hetet hetig hetre hetes 周 星期 个星期;
        2629800: month months honap honapot honapig honapra honapos 个月;
        31557600: year years yr yrs ev evet evig evre eves 年 岁; 315576000: decade decades"""),
    "length": _table("""0.001: mm millimeter millimeters millimetre millimetres 毫米;
        0.01: cm centimeter centimeters centimetre centimetres centi 厘米;
        1: m meter meters metre metres 米;
        1000: km kilometer kilometers kilometre kilometres 公里 千米;
        0.0254: inch inches huvelyk 英寸; 0.3048: ft foot feet lab 英尺; 0.9144: yd yard yards;
        1609.344: mi mile miles merfold 英里"""),
    "mass": _table("""1e-6: mcg μg microgram micrograms; 0.001: mg milligram milligrams 毫克;
        1: g gram grams gramm 克; 10: dkg deka; 500: 斤;
        1000: kg kgs kilo kilos kilogram kilograms kilogramm 公斤 千克; 1e6: tonne tonnes tonna 吨;
        28.349523125: oz ounce ounces; 453.59237: lb lbs pound pounds font 磅;
        6350.29318: stone"""),
    "volume": _table("""0.001: ml milliliter milliliters millilitre millilitres 毫升; 0.1: dl deci;
        1: l liter liters litre litres 升; 3.785411784: gal gallon gallons"""),
    "temperature": _table(f"1: °c celsius 摄氏度 kelvin; {5 / 9}: °f fahrenheit 华氏度"),
    "data": _table("1: byte bytes; 1e3: kb; 1e6: mb megabytes; 1e9: gb gigabytes; 1e12: tb"),
    "money": _table("0.01: cent cents"),
}
# How far above absolute zero a scale starts, in kelvins.
UNIT_OFFSETS = _table(f"273.15: °c celsius 摄氏度; {459.67 * 5 / 9}: °f fahrenheit 华氏度")
# In a field's name or description, these mostly mean something else.
RARELY_UNITS = _list("second min")
# Fields that have a unit without naming it.
USUAL_UNITS = dict.fromkeys(_list("age old kor eletkor 年龄 多大"), "year")
CURRENCIES = _list("""$ £ € ¥ dollar dollars buck bucks euro euros usd eur gbp huf cny ft forint
    forintot 元 块""")

# Codes

# The CLDR table in which to look up the value of a field that has one of these words.
CODED = {
    "currencies": _list("currency currencies penznem 币"),
    "languages": _list("language languages lang locale nyelv 语"),
    "territories": _list("country countries nation nationality region location orszag 国"),
}
# Everyday names that CLDR lacks.
MONEY = {"$": "USD", "dollar": "USD", "£": "GBP", "pound": "GBP", "€": "EUR", "yen": "JPY"}
MONEY |= {"forint": "HUF", "yuan": "CNY", "rmb": "CNY", "rupee": "INR"}
COUNTRIES = {"GB": ("UK", "Britain", "England", "Scotland", "Wales"), "US": ("USA", "America")}
# How a description explains a code: "2 for ironing".
MEANS = r"(?:for|is|means|represents|representing|indicates|\w+s to|stands for|[=:(-])"

# Dates and times

ISO_WORDS = _list("utc gmt z")
NAMED_DAYS = _table("""0: today tonight this_morning this_afternoon this_evening now ma mai 今天
    今晚 今日; 1: tomorrow holnap holnapi holnapra holnaptol holnapig 明天 明晚 明早 明日; 2:
    day_after_tomorrow holnaputan 后天; 3: 大后天; -1: yesterday last_night tegnap tegnapi 昨天
    昨晚; -2: day_before_yesterday tegnapelott 前天""")
SHIFTS = _table("""0: this current ezen_a ezen_az e 这 本 这个 今; 1: next upcoming jovo 下 下个 明;
    -1: last past previous mult 上 上个 去""")
PERIODS = {
    "weekend": _list("weekend hetvege hetvegen 周末"),
    "weeks": _list("week het heten heti 周 星期 礼拜"),
    "months": _list("month honap honapban 月"),
    "years": _list("year ev evben 年"),
}
LATER = _list("from_now from_today later mulva 后 以后 之后")
AGO = _list("ago earlier ezelott 前 以前 之前")
TODAY_IS = (
    r"(?:today|today's date|current date|currently|ma|今天)"
    r"\W{0,3}(?:is|是)?\W{0,3}(?:[a-z]+day\W{1,3})?"
)
# A field with one of these words asks for a date in the past.
PAST = _list("""birth born birthday dob birthdate did was were since last began started happened
    purchased bought occurred onset szuletesi szuletett tortent volt 生""")
# The hour around which each part of the day lies.
DAY_PARTS = _table("""5: hajnali hajnalban 凌晨; 6: am a.m. a.m; 8: morning reggel delelott 早上
    上午 早晨; 12: noon 中午; 15: afternoon delutan du. 下午; 18: pm p.m. p.m evening este 傍晚; 21:
    tonight 晚上 今晚 明晚; 23: night ejjel 夜里""")
NAMED_TIMES = _table("12: noon midday delben 中午; 0: midnight ejfel ejfelkor 午夜")
# Minutes to add to the hour that follows. Hungarian counts towards the hour: "fel 4" is 3:30.
HOUR_FRACTIONS = _table("""30: half_past; 15: quarter_past quarter_after; -15: quarter_to
    haromnegyed; -30: fel; -45: negyed""")

# Replies

YES = _list("""yes y yeah yea yep yup sure ok okay alright all_right correct right true confirm
    confirmed certainly absolutely definitely indeed affirmative agreed i_agree exactly sure_thing
    do_that of_course go_ahead do_it please_do proceed fine good great perfect works igen persze
    rendben oke jo mehet hogyne termeszetesen igaz 是 是的 对 对的 好 好的 可以 行 确认 确定 没问题
    没错 嗯 要 有""")
NO = _list("""no n nope nah false negative naw no_way not_at_all do_not don_t dont don_t_do_that
    don_t_do_it do_not_do_it not_really nem ne dehogy hamis 不 不是 不对 不要
    不用 不行 否 不可以 没有""")
# Too weak to confirm a write from the start of a longer reply.
MILD = _list("good fine ok okay alright all_right great")
# A question with no question mark, trailing off, sarcasm, or doing it oneself.
WAVERING = (
    r"\b(?:is|was|would|will) (?:it|that|this|he|she)\b|\b(?:am i|are you|can you)\b|[吗呢]"
    r"|\.\.$|^yeah,? right\W*$|\bi(?:'ll| will| can) do\b"
)
# What may follow a no without adding to it: "no, that is wrong".
WRONG = _list("wrong incorrect right correct true don doesn isn")
POLITE = _list("""please pls thanks thank_you thank thx kerem kerlek koszonom koszi legyszi
    请 谢谢 吧 啊 呀 了""")
# What may pad a yes: "yes, that is fine with me".
PADDING = _list("she he that thats it is s sounds would will be with for me by i m am just very")
# What may surround a value without adding to it: "I would like to go to Paris".
CARRIERS = _list("""a an the i im we us me my our it its that this there s d ll m re am is are be
    will would should d like love prefer want wanna need needing plan planning hoping intend
    to for of in on at by from until till around about near with
    old someone over visit visiting arrive arriving gonna require whole into
    go going get head heading headed leave leaving depart departing travel traveling travelling
    stay staying start starting look looking search find check try make set book reserve schedule
    take use have do see let lets say pick up one something somewhere some just only exactly
    probably preferably definitely total yes yeah ok okay sure well oh um hmm
    fine good great perfect best works work
    az egy legyen lesz lenne szeretnek szeretnem kerek vagyok vagyunk leszunk jo kb darab db
    es as os 我 们 要 想 是 在 用 选 就 的 个 第 从 到 去 大 概 共""")
OPTION_WORDS = _list("the option number no choice please one a az kerem szamu 第 个 选 项 号 我 请")
UNSURE = _list("""don't_know dont_know do_not_know no_idea not_sure unsure dunno unknown nem_tudom
    fogalmam_sincs ismeretlen 不知道 不确定 不清楚 未知""")
# With one of these, a value in the reply may not be the one that is meant.
DOUBTS = _list("except unless or maybe cannot t vagy kiveve helyett 但 或")
CONTRASTS = _list("but though although however only later de csak")
# A yes with one of these is not a yes to doing it now.
DELAYS = _list("if once when after before first wait hold ha majd varj elobb 如 等 先")
# The value after one of these is not the one that is meant.
REJECTING = _list("not than before after under nem")
CORRECTING = _list("actually instead meant mean sorry wrong change rather inkabb hanem bocs 改 错")
LOCATING = _list("in at near around from to")
POINTING_BACK = _list("""same said earlier before above mentioned told ugyanaz ugyanannyi mondtam 同
    刚""")
QUESTION_WORDS = _list("""what who why how when where which tell_me explain
    mi mit ki miert hogyan mikor hol mennyi melyik""")
ABANDON = _list("""never_mind nevermind nvm forget_it forget_that forget_about_it forget_this cancel
    cancel_that cancel_it cancel_this stop abort quit drop_it skip_it scratch_that leave_it
    don't_bother i_give_up megse megsem hagyjuk hagyd felejtsd_el nem_erdekes nem_fontos
    算了 取消 不用了 不要了 不必了 当我没说""")
# These give up whatever follows; the others may begin a request, as in "cancel my order".
ABANDON_ALWAYS = _list("nevermind nvm never_mind 算了")
ABANDON_PADDING = _list("""the_request my_request this_request then that it now about_it about_that
    az_egeszet""")
# What may come before giving up.
HESITATIONS = _list("""oh ah ok okay no actually well sorry um hmm just nem na ja mindegy akkor
    inkabb 那 哦""")
# A reply with one of these is a question, a request, a correction or no answer at all.
NOT_AN_ANSWER = _list("""actually instead rather but wait sorry oops wrong mean meant change again
    dunno idk unsure unknown maybe perhaps whatever whichever any anything anywhere anyone nothing
    nobody nowhere either other another else same different later skip pass next back previous
    first last help hello hi hey bye goodbye huh lol restart undo exit menu agent human options
    show list tell give explain describe compare define find search look get make set add remove
    delete cancel stop start open close send call book buy order refund pay play check track update
    create calculate convert translate remind turn go repeat continue speak talk read write try use
    inkabb hanem de bocs bocsanat varj tudom tudja passz mindegy talan barmi barmelyik semmi masik
    possibly both cant whats yo hiya hola cheers sup excuse pause quit abort halt forget
    increase decrease raise lower switch activate enable disable report phone dial spell
    szia segits segitseg mit mik ki kik hol hova mikor miert hogyan mennyi hany milyen melyik mutasd
    mondd sorold listazd keresd keress kuldd torold foglalj szeretnek kerek""")
CHINESE_NOT_AN_ANSWER = _list("""吗 呢 什么 怎 哪 谁 几 多少 为何 如何 不 没 别 请 帮 我 你 您 想 要
    是 的 了 吧 查 改 换 错 其实 等等 随便 都行 告诉 列出 显示 介绍 解释 取消 退款 在 去 从 到 和 或
    谢谢 再见 跳过""")
