"""Everything that the assistant says in its own words. Replace any of it with `phrases=`."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Phrases:
    """Templates for `str.format`. A replacement may use the same names as the phrase here."""

    ask: str = "Please give the {field}."
    ask_described: str = "Please tell me: {description}"
    optional: str = "Say “{skip}” to leave it out."
    skip: str = "skip"
    yes: str = "yes"
    no: str = "no"
    confirm: str = "I am about to run {request}. Shall I go ahead?"
    not_understood: str = "I could not find the answer in that."
    ambiguous: str = "That could mean {readings}."
    either_or: str = " or "
    invalid: str = "I cannot use that as the {field}: {reason}."
    not_an_option: str = "That is not one of the choices."
    already_answered: str = "That question is no longer open."
    given_up: str = "I am sorry, I could not get what I need for {tool}, so I have left it."
    refused: str = "All right, I have not run {tool}."
    dropped: str = "All right, I have dropped that request."
    displaced: str = "Too many requests were open, so I have dropped “{request}”."
    gone: str = "I can no longer do {tool}, so I have dropped that request."
    declined: str = "I cannot help with that."
    abilities: str = "I can help with: {abilities}."
    documents: str = "questions about my documents"
    not_found: str = "I found nothing for that."
    failed: str = "I could not complete {tool}."
    failed_because: str = "I could not complete {tool}: {reason}"
    timed_out: str = "it took longer than {seconds:g} seconds."
    broke_midway: str = "it broke off, and may have taken effect in part. Please check."
    needs_nothing: str = "{tool} found nothing."
    nothing_for: str = "I found nothing for “{values}”."
    needs_failed: str = "it needs {tool}."
    no_options: str = "there is no {field} to choose from."
    no_tool: str = "I have no tool for it."
    done: str = "Done: {request}."
    unknown: str = (
        "The outcome of {request} is unknown: it was interrupted, and may or may not have taken "
        "effect. Please check before trying again."
    )
    sources: str = "Sources: {sources}"
    finished: str = "That is all."
    cancelled: str = "Stopped."
    broke_off: str = "I am sorry, I could not finish this answer."


HUNGARIAN = Phrases(
    ask="Kérem, adja meg: {field}.",
    ask_described="Kérem, adja meg: {description}",
    optional="Ha nem szeretné megadni, írja: „{skip}”.",
    skip="kihagyom",
    yes="igen",
    no="nem",
    confirm="A következőt fogom végrehajtani: {request}. Mehet?",
    not_understood="Ebben nem találtam meg a választ.",
    ambiguous="Ez kétféleképpen is érthető: {readings}.",
    either_or=" vagy ",
    invalid="Ezt az értéket nem tudom használni ({field}): {reason}.",
    not_an_option="Ez nem szerepel a lehetőségek között.",
    already_answered="Ez a kérdés már nem aktuális.",
    given_up="Sajnálom, nem kaptam meg a szükséges adatot, ezért ezt kihagyom: {tool}.",
    refused="Rendben, nem hajtottam végre: {tool}.",
    dropped="Rendben, elvetettem a kérést.",
    displaced="Túl sok kérés volt nyitva, ezért ezt elvetettem: „{request}”.",
    gone="Ez a funkció már nem érhető el, ezért elvetettem a kérést: {tool}.",
    declined="Ebben nem tudok segíteni.",
    abilities="Ezekben tudok segíteni: {abilities}.",
    documents="a dokumentumaimra vonatkozó kérdések",
    not_found="Erre nem találtam semmit.",
    failed="Ezt nem sikerült elvégeznem: {tool}.",
    failed_because="Ezt nem sikerült elvégeznem ({tool}): {reason}",
    timed_out="tovább tartott {seconds:g} másodpercnél.",
    broke_midway="megszakadt, és részben megtörténhetett. Kérem, ellenőrizze.",
    needs_nothing="nincs találat ({tool}).",
    nothing_for="erre nincs találat: „{values}”.",
    needs_failed="hiányzik egy korábbi lépés ({tool}).",
    no_options="nincs miből választani ({field}).",
    no_tool="nincs hozzá eszközöm.",
    done="Kész: {request}.",
    unknown=(
        "A művelet kimenetele ismeretlen: {request}. Megszakadt, így nem tudni, hogy megtörtént-e. "
        "Kérem, ellenőrizze, mielőtt újra megpróbálja."
    ),
    sources="Források: {sources}",
    finished="Ezzel készen vagyunk.",
    cancelled="Leállítva.",
    broke_off="Sajnálom, nem tudtam befejezni a választ.",
)

CHINESE = Phrases(
    ask="请提供{field}。",
    ask_described="请告诉我：{description}",
    optional="如不需要，请回复“{skip}”。",
    skip="跳过",
    yes="是",
    no="否",
    confirm="即将执行 {request}。是否继续？",
    not_understood="我没有从中找到答案。",
    ambiguous="这可能是指{readings}。",
    either_or="或",
    invalid="无法使用这个{field}：{reason}。",
    not_an_option="这不在可选项之中。",
    already_answered="这个问题已经结束了。",
    given_up="抱歉，我没能得到 {tool} 所需的信息，先不处理了。",
    refused="好的，没有执行 {tool}。",
    dropped="好的，已放弃这个请求。",
    displaced="未完成的请求太多，已放弃“{request}”。",
    gone="{tool} 已不可用，这个请求已放弃。",
    declined="这个我帮不上忙。",
    abilities="我可以帮忙的有：{abilities}。",
    documents="与我的文档有关的问题",
    not_found="没有找到相关内容。",
    failed="未能完成 {tool}。",
    failed_because="未能完成 {tool}：{reason}",
    timed_out="耗时超过了 {seconds:g} 秒。",
    broke_midway="中途出错，可能已部分生效，请核实。",
    needs_nothing="{tool} 没有找到结果。",
    nothing_for="没有找到“{values}”。",
    needs_failed="需要先完成 {tool}。",
    no_options="没有可选的{field}。",
    no_tool="我没有合适的工具。",
    done="已完成：{request}。",
    unknown="{request} 的结果未知：操作被中断，可能已生效，也可能没有。请先核实再重试。",
    sources="来源：{sources}",
    finished="就这些。",
    cancelled="已停止。",
    broke_off="抱歉，我没能完成这个回答。",
)

LANGUAGES = {"en": Phrases(), "hu": HUNGARIAN, "zh": CHINESE}
