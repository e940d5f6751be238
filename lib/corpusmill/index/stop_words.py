"""The stop words of each language: articles, and the commonest conjunctions and prepositions.

English has Lucene's 33, and the others are kept as short. A stop word is not stemmed, so a list
with a noun in it would part that noun from its other forms.
"""

STOP_WORDS = {
    "af": "aan dat deur die dit en het in is met n nie of om op sal te tot van vir was wat word",
    "ar": "أن أو أي إلى إن التي الذي الذين ثم ذلك على عن في قد لا لم ما مع من هذا هذه هو هي و",
    "bg": "а в във да до е за и или като към на не но от по при с са се със това че ще",
    "ca": "a al als amb de del dels el els en es és i la les no o per però que se un una",
    "cs": "a aby ale do i je jsou k ke na nebo o od po pro při s se ta ten to u v ve z za ze že",
    "da": "af at de den der det eller en er et for fra i ikke med men og om på som til var ved",
    "de": (
        "aber als am an auch auf aus bei das dass dem den der des die ein eine einem einen einer "
        "eines es für im in ist mit nicht oder sich sind und vom von wird zu zum zur"
    ),
    "el": (
        "από για δεν είναι ένα η ή θα και με μια να ο οι που σε στα στη στην στο στον τα τη την "
        "της τις το τον του τους των"
    ),
    "en": (
        "a an and are as at be but by for if in into is it no not of on or such that the their "
        "then there these they this to was will with"
    ),
    "eo": "al aŭ de el en estas kaj ke kun la ne por pri sed sur",
    "es": "a al como con de del e el en es la las lo los no o para pero por que se su sus un una y",
    "et": "aga ega ei et ja ka kui mis ning oli on see või",
    "eu": "bat baina da dira du edo ere eta ez hau hori",
    "fa": "آن از است اما این با بر برای به تا در را که و هم یا یک",
    "fi": "ei että ja joka jos kuin kun mutta myös oli on ovat se sekä tai tämä",
    "fr": (
        "à au aux avec ce ces cette dans de des du en est et il la le les mais ne ou par pas pour "
        "que qui se sont sur un une"
    ),
    "ga": "a ach ag agus an ar as de do go i is le na ná nó ó sa tá",
    "gl": "a ao as con da das de do dos e é en na no non o os ou para por que se un unha",
    "he": "או אבל אל אם אשר את גם הוא היא זה כי לא עם על של",
    "hi": "और एक का कि की के को था थी ने पर भी में यह या से है हैं",
    "hu": "a az azt de egy és ez ha hogy is meg mint nem vagy van volt",
    "hy": "այդ այս բայց եւ է են էր կամ որ ու",
    "id": "adalah akan atau dalam dan dari dengan di ini itu ke oleh pada tidak untuk yang",
    "it": (
        "a ai al alla che con da dal dei del della delle di e è ed gli i il in la le lo ma nel "
        "nella non o per si su un una uno"
    ),
    "ko": "가 과 그 그리고 는 도 등 또는 로 를 및 에 에서 와 으로 은 을 의 이",
    "lt": "ar arba bei bet į ir iš kad kaip ne o su tai yra",
    "ne": "एक का की को छ छन् पनि मा यो र लाई ले वा हो",
    "nl": "aan als bij dat de die dit een en het in is maar met niet of om op te van voor zijn",
    "no": "av at de den det eller en er et for fra i ikke med men og om på som til var ved å",
    "pl": "a ale dla do i jak jest lub na nie o od oraz po przez są się to w we z za ze że",
    "pt": (
        "a à ao aos as com da das de do dos e é em mas na não nas no nos o os ou para por que se "
        "um uma"
    ),
    "ro": "a al ale că care cu de din este în la nu o pe pentru sau să se sunt şi și un",
    "ru": "а бы в во для до же за и из или к как ко на не но о об от по при с со то у что это",
    "sk": "a aby ale alebo do i je k na o od po pre pri s sa so sú to v vo z za zo že",
    "sr": (
        "a ali da do i ili iz je kao na ne o od po s sa se su u za "
        "а али да до и или из је као на не о од по с са се су у за"
    ),
    "sv": "att av de den det eller en ett från för i inte med men och om på som till var är",
    "ta": "அந்த அல்லது இது இந்த என்று ஒரு மற்றும்",
    "tr": "ama bir bu da de gibi için ile ise ki mi şu ve veya ya",
    "uk": "а або але в від для до з за і із й на не по при про та у це що як",
    "vi": "các của để hoặc là mà một những thì trong và với",
    "yi": "אויף און איז אין דאס די דער מיט פון צו",
}

UNSPACED_STOP_WORDS = (
    "的 了 和 与 與 及 或 是 在 之 也 而 吗 嗎 呢 "
    "の は が を に へ と で も や な た て だ し から まで です ます する ある いる こと "
    "การ ความ ของ และ หรือ ที่ ใน เป็น จะ ได้ กับ ว่า "
    "ການ ຄວາມ ຂອງ ແລະ ຫຼື ທີ່ ໃນ ເປັນ "
    "និង ឬ នៃ របស់ ដែល ក្នុង ជា នៅ ការ"
)
"""Chinese, Japanese, Thai, Lao and Khmer. The script tells them apart, or they share the word."""
