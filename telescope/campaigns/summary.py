"""The sentence that tells a moderator what a group is."""

from telescope.campaigns.formats import CampaignLabel
from telescope.text.wording import Wording

SUMMARIES: dict[CampaignLabel, Wording] = {
    "machine": Wording(
        en="{accounts} accounts say one thing in different words, and together their {posts} posts"
        " score like generated text.",
        es="{accounts} cuentas dicen lo mismo con distintas palabras, y sus {posts} publicaciones"
        " puntúan en conjunto como texto generado.",
        ca="{accounts} comptes diuen el mateix amb paraules diferents, i les seves {posts}"
        " publicacions puntuen en conjunt com a text generat.",
        gl="{accounts} contas din o mesmo con palabras distintas, e as súas {posts} publicacións"
        " puntúan en conxunto como texto xerado.",
        eu="{accounts} kontuk gauza bera diote hitz desberdinekin, eta haien {posts} argitalpenek,"
        " batera, makinak sortutako testuaren puntuazioa dute.",
        pt="{accounts} contas dizem o mesmo por palavras diferentes, e as suas {posts} publicações"
        " pontuam em conjunto como texto gerado.",
    ),
    "copied": Wording(
        en="{accounts} accounts paste one text in {posts} posts, which says nothing of who"
        " wrote it.",
        es="{accounts} cuentas pegan un mismo texto en {posts} publicaciones, lo que no dice nada"
        " de quién lo escribió.",
        ca="{accounts} comptes enganxen un mateix text en {posts} publicacions, cosa que no diu"
        " res de qui el va escriure.",
        gl="{accounts} contas pegan un mesmo texto en {posts} publicacións, o que non di nada de"
        " quen o escribiu.",
        eu="{accounts} kontuk testu bera itsatsi dute {posts} argitalpenetan; horrek ez du esaten"
        " nork idatzi zuen.",
        pt="{accounts} contas colam o mesmo texto em {posts} publicações, o que nada diz sobre"
        " quem o escreveu.",
    ),
    "human": Wording(
        en="{accounts} accounts talk of the same thing, and together their {posts} posts score"
        " like people's.",
        es="{accounts} cuentas hablan de lo mismo, y sus {posts} publicaciones puntúan en conjunto"
        " como las de personas.",
        ca="{accounts} comptes parlen del mateix, i les seves {posts} publicacions puntuen en"
        " conjunt com les de persones.",
        gl="{accounts} contas falan do mesmo, e as súas {posts} publicacións puntúan en conxunto"
        " como as de persoas.",
        eu="{accounts} kontu gai berari buruz ari dira, eta haien {posts} argitalpenek, batera,"
        " pertsonenen puntuazioa dute.",
        pt="{accounts} contas falam do mesmo, e as suas {posts} publicações pontuam em conjunto"
        " como as de pessoas.",
    ),
}
