"""Why a case is in the queue, in a sentence."""

from telescope.review.suspects import Suspect
from telescope.text.wording import Wording
from telescope.verdict import SummaryLanguage

_ACCOUNT = Wording(
    en="Together, this account's {counted} posts look generated. Suspect posts: {suspect}.",
    es="En conjunto, las {counted} publicaciones de esta cuenta parecen generadas."
    " Sospechosas: {suspect}.",
    ca="En conjunt, les {counted} publicacions d'aquest compte semblen generades."
    " Sospitoses: {suspect}.",
    gl="En conxunto, as {counted} publicacións desta conta parecen xeradas."
    " Sospeitosas: {suspect}.",
    eu="Oro har, kontu honen {counted} argitalpenek makinaz sortuak dirudite."
    " Susmagarriak: {suspect}.",
    pt="Em conjunto, as {counted} publicações desta conta parecem geradas. Suspeitas: {suspect}.",
)
_FIRST_POST = Wording(
    en="This account has one post to judge by, and it looks generated.",
    es="Esta cuenta solo tiene una publicación evaluable, y parece generada.",
    ca="Aquest compte només té una publicació avaluable, i sembla generada.",
    gl="Esta conta só ten unha publicación avaliable, e parece xerada.",
    eu="Kontu honek argitalpen ebaluagarri bakarra du, eta makinaz sortua dirudi.",
    pt="Esta conta só tem uma publicação avaliável, e parece gerada.",
)
_AGAIN = Wording(
    en="It was a case before, and has many new suspect posts.",
    es="Ya fue un caso, y tiene muchas publicaciones sospechosas nuevas.",
    ca="Ja va ser un cas, i té moltes publicacions sospitoses noves.",
    gl="Xa foi un caso, e ten moitas publicacións sospeitosas novas.",
    eu="Lehen ere kasu izan zen, eta argitalpen susmagarri berri asko ditu.",
    pt="Já foi um caso, e tem muitas publicações suspeitas novas.",
)
_POST = Wording(
    en="This post looks generated. It has no author, so it is judged alone.",
    es="Esta publicación parece generada. No tiene autor, así que se evalúa por sí sola.",
    ca="Aquesta publicació sembla generada. No té autor, així que s'avalua tota sola.",
    gl="Esta publicación parece xerada. Non ten autor, así que se avalía por si soa.",
    eu="Argitalpen honek makinaz sortua dirudi. Ez du egilerik; beraz, bakarka ebaluatzen da.",
    pt="Esta publicação parece gerada. Não tem autor, por isso é avaliada isoladamente.",
)
_CAMPAIGN = Wording(
    en="{counted} accounts say one thing in different words, and their posts look generated.",
    es="{counted} cuentas dicen lo mismo con otras palabras, y sus publicaciones parecen"
    " generadas.",
    ca="{counted} comptes diuen el mateix amb altres paraules, i les seves publicacions semblen"
    " generades.",
    gl="{counted} contas din o mesmo con outras palabras, e as súas publicacións parecen xeradas.",
    eu="{counted} kontuk gauza bera diote beste hitz batzuekin, eta haien argitalpenek makinaz"
    " sortuak dirudite.",
    pt="{counted} contas dizem o mesmo por outras palavras, e as suas publicações parecem geradas.",
)
AUDIT = Wording(
    en="Drawn at random, to measure what the queue misses. It is no sign of who wrote the post.",
    es="Elegida al azar, para medir lo que se le escapa a la cola. No indica quién la escribió.",
    ca="Triada a l'atzar, per mesurar què se li escapa a la cua. No indica qui la va escriure.",
    gl="Escollida ao chou, para medir o que se lle escapa á cola. Non indica quen a escribiu.",
    eu="Ausaz hautatua, ilarak zer galtzen duen neurtzeko. Ez du adierazten nork idatzi zuen.",
    pt="Escolhida ao acaso, para medir o que escapa à fila. Não indica quem a escreveu.",
)


def suspect_summary(suspect: Suspect, again: bool, language: SummaryLanguage) -> str:
    if suspect.kind == "post":
        return _POST.say(language)
    if suspect.kind == "campaign":
        return _CAMPAIGN.say(language, counted=suspect.counted)
    if suspect.counted == 1:
        return _FIRST_POST.say(language)
    summary = _ACCOUNT.say(language, counted=suspect.counted, suspect=suspect.suspect_posts)
    return f"{summary} {_AGAIN.say(language)}" if again else summary
