"""The sentence that tells a moderator why a post was flagged.

It says how rare the score is among people, never how likely the post is to be generated.
"""

import math

from telescope.scoring.measurement import Measurement
from telescope.text.language import language_name
from telescope.text.wording import Wording
from telescope.verdict import SummaryLanguage

_WHOLE = Wording(
    en="This post scores like generated text",
    es="Esta publicación puntúa como un texto generado",
    ca="Aquesta publicació puntua com un text generat",
    gl="Esta publicación puntúa como un texto xerado",
    eu="Argitalpen honek makinak sortutako testu baten puntuazioa du",
    pt="Esta publicação pontua como um texto gerado",
)
_PART = Wording(
    en="Part of this post scores like generated text",
    es="Parte de esta publicación puntúa como un texto generado",
    ca="Una part d'aquesta publicació puntua com un text generat",
    gl="Parte desta publicación puntúa como un texto xerado",
    eu="Argitalpen honen zati batek makinak sortutako testu baten puntuazioa du",
    pt="Parte desta publicação pontua como um texto gerado",
)
_BELOW_THRESHOLD = Wording(
    en="it is below the threshold for posts of its length in {language}",
    es="está por debajo del umbral para publicaciones de su longitud en {language}",
    ca="és per sota del llindar per a publicacions de la seva llargada en {language}",
    gl="está por baixo do limiar para publicacións da súa lonxitude en {language}",
    eu="luzera bereko argitalpenen atalasetik behera dago (hizkuntza: {language})",
    pt="está abaixo do limiar para publicações do seu tamanho em {language}",
)
_RARE = Wording(
    en="about {some} in {among} posts of similar length that people write in {language} would"
    " score this low",
    es="la puntuación es tan baja en alrededor de {some} de cada {among} publicaciones de longitud"
    " parecida escritas por personas en {language}",
    ca="la puntuació és tan baixa en prop de {some} de cada {among} publicacions de llargada"
    " semblant escrites per persones en {language}",
    gl="a puntuación é tan baixa en arredor de {some} de cada {among} publicacións de lonxitude"
    " parecida escritas por persoas en {language}",
    eu="pertsonek idatzitako antzeko luzerako {among} argitalpenetatik {some} inguruk lortzen du"
    " hain puntuazio baxua (hizkuntza: {language})",
    pt="a pontuação é tão baixa em cerca de {some} em cada {among} publicações de tamanho"
    " parecido escritas por pessoas em {language}",
)


def flag_summary(measurement: Measurement, p_value: float | None, reader: SummaryLanguage) -> str:
    is_whole = (
        len(measurement.segments) < 2 and not measurement.truncated and not measurement.quoted
    )
    finding = (_WHOLE if is_whole else _PART).say(reader)
    language = language_name(measurement.language or "und", reader)
    if p_value is None:
        return f"{finding}: {_BELOW_THRESHOLD.say(reader, language=language)}."
    some, among = _share(p_value)
    return f"{finding}: {_RARE.say(reader, some=some, among=among, language=language)}."


def _share(p_value: float) -> tuple[int, int]:
    """Rounded so as to understate how rare the score is."""
    if p_value > 0.1:
        return math.ceil(round(100 * p_value, 6)), 100
    one_in = math.floor(round(1 / p_value, 6))
    step = 10 ** (len(str(one_in)) - 2)  # two digits
    return 1, one_in // step * step
