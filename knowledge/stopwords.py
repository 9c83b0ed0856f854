"""Words that carry a question's grammar and manners, but not its subject."""

_ENGLISH = """
    a about after again all also am an and any anything are aren as at be because been before being
    between both but by can cannot could couldn did didn do does doesn doing don during each either
    else ever explain for from had has have having he hello her here hers hi him his how however i
    if in into is isn it its just know let ll m many me might more most much must my no nor not of
    on once only onto or other our ours please re s shall she should so some something such t tell
    than thank thanks that the their theirs them then there these they this those through to too
    until upon us ve very want was wasn we were what when where whether which while who whom whose
    why will with within would you your yours
"""
_HUNGARIAN = """
    a abban ahol akkor aki akik ami amely amelyek amikor amit annak arra az azok azt be csak de e
    egy el én és ez ezek ezt fel ha hány hogy hogyan hol honnan hová is itt kell kérem kérlek ki kik
    kinek kit le lehet lesz már meddig még meg mekkora mely melyek melyik mennyi mennyibe mennyire
    mert mi miért mik mikor milyen minden mint mire miről mit mitől mondd nagyon ne nekem nem nincs
    ő ők ott pedig sem szeretném szeretnék te tudok úgy vagy van vannak volt
"""
_CHINESE = """
    什么 什麼 怎么样 怎么 怎麼 怎样 如何 为什么 為什麼 哪些 哪个 哪里 哪儿 多少 多久 是否 请问 請問
    告诉我 一下 可以 我们 你们 这个 那个 的 了 吗 嗎 呢 吧 是 有 我 你 谁 誰 在 和
"""

ENGLISH = frozenset(_ENGLISH.split())
HUNGARIAN = frozenset(_HUNGARIAN.split())
CHINESE = frozenset(_CHINESE.split())
