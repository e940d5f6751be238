"""A few sentences in each of some languages."""

PROSE = {
    "en": "The ferry leaves the harbour at seven, and most of the passengers sleep on the way.",
    "de": "Die Fähre verlässt den Hafen um sieben, und die meisten Fahrgäste schlafen unterwegs.",
    "fr": "Le bateau quitte le port à sept heures, et la plupart des passagers dorment en route.",
    "es": "El barco sale del puerto a las siete y la mayoría de los pasajeros duerme en el viaje.",
    "no": "Fergen går fra havnen klokken sju, og de fleste av passasjerene sover noe av veien.",
    "tr": "İstanbul vapuru limandan saat yedide kalkıyor ve yolcuların çoğu yol boyunca uyuyor.",
    "vi": "Chuyến phà rời bến lúc bảy giờ và hầu hết hành khách đều ngủ trên đường đi.",
    "ru": "Паром выходит из гавани в семь часов, и большинство пассажиров спит всю дорогу.",
    "el": "Το πλοίο φεύγει από το λιμάνι στις επτά και οι περισσότεροι επιβάτες κοιμούνται.",
    "ka": "ბორანი ნავსადგურიდან შვიდ საათზე გადის და მგზავრების უმეტესობას გზაში სძინავს.",
    "he": "המעבורת יוצאת מהנמל בשעה שבע, ורוב הנוסעים ישנים כל הדרך אל האי.",
    "ar": "تغادر العبارة الميناء في الساعة السابعة، وينام معظم الركاب في الطريق إلى الجزيرة.",
    "hi": "नौका सात बजे बंदरगाह से निकलती है और ज़्यादातर यात्री रास्ते में सो जाते हैं।",
    "zh": "渡輪七點離開港口，大多數乘客在路上睡覺。",
    "ja": "フェリーは七時に港を出て、ほとんどの乗客は途中で眠ります。",
}
LONG_PROSE = {
    "en": "Nobody in the village remembers when the mill was built. Its wheel stopped turning "
    "during a dry summer, and the family who owned it moved to the coast. For many years the "
    "building stood empty, until a teacher bought it and opened a small library there. ",
    "de": "Niemand im Dorf weiß mehr, wann die Mühle gebaut wurde. Ihr Rad blieb in einem "
    "trockenen Sommer stehen, und die Familie zog an die Küste. Viele Jahre stand das Haus leer, "
    "bis eine Lehrerin es kaufte und dort eine kleine Bücherei für die Kinder eröffnete. ",
}
