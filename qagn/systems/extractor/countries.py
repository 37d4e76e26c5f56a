"""Countries by any of their names, so that "an American poet" and "born in the United States" agree."""

import re

from qagn.systems.extractor.wording import folded

# A country, and then the other words for it or its people.
_COUNTRIES = """
Andorra; Antigua_and_Barbuda; Bahamas Bahamian; Barbados Barbadian; Belize; Benin; Bhutan Bhutanese; Brunei; Burundi;
Cape_Verde; Central_African_Republic; Chad Chadian; Comoros; Djibouti; Dominica; East_Timor Timor-Leste;
Equatorial_Guinea; Eritrea Eritrean; Eswatini Swaziland; Gabon; Gambia Gambian; Grenada; Guinea Guinean; Guinea-Bissau;
Guyana Guyanese; Kiribati; Lesotho; Liechtenstein; Maldives; Marshall_Islands; Mauritania; Mauritius Mauritian;
Micronesia; Nauru; Palau; Saint_Lucia; Samoa Samoan; San_Marino; Seychelles; Solomon_Islands; South_Sudan; Suriname;
Togo Togolese; Tonga Tongan; Tuvalu; Vanuatu; Vatican_City;
Afghanistan Afghan; Albania Albanian; Algeria Algerian; Angola Angolan; Argentina Argentine Argentinian;
Armenia Armenian; Australia Australian; Austria Austrian; Azerbaijan Azerbaijani; Bahrain Bahraini;
Bangladesh Bangladeshi; Belarus Belarusian; Belgium Belgian Flemish; Bolivia Bolivian;
Bosnia_and_Herzegovina Bosnia Bosnian; Botswana; Brazil Brazilian; Bulgaria Bulgarian; Burkina_Faso;
Cambodia Cambodian; Cameroon Cameroonian; Canada Canadian; Chile Chilean; China Chinese People's_Republic_of_China;
Colombia Colombian; Congo Congolese; Costa_Rica Costa_Rican; Croatia Croatian; Cuba Cuban; Cyprus Cypriot;
Czech_Republic Czech Czechia; Czechoslovakia Czechoslovak; Denmark Danish; Dominican_Republic Dominican;
Ecuador Ecuadorian; Egypt Egyptian; El_Salvador Salvadoran; Estonia Estonian; Ethiopia Ethiopian; Fiji Fijian;
Finland Finnish; France French; Georgia Georgian; Germany German; Ghana Ghanaian; Greece Greek;
Guatemala Guatemalan; Haiti Haitian; Honduras Honduran; Hong_Kong; Hungary Hungarian; Iceland Icelandic; India Indian;
Indonesia Indonesian; Iran Iranian Persian; Iraq Iraqi; Ireland Irish Republic_of_Ireland; Israel Israeli;
Italy Italian; Ivory_Coast Ivorian; Jamaica Jamaican; Japan Japanese; Jordan Jordanian; Kazakhstan Kazakh;
Kenya Kenyan; Kosovo; Kuwait Kuwaiti; Kyrgyzstan Kyrgyz; Laos Laotian; Latvia Latvian; Lebanon Lebanese;
Liberia Liberian; Libya Libyan; Lithuania Lithuanian; Luxembourg; Madagascar Malagasy; Malawi Malawian;
Malaysia Malaysian; Mali Malian; Malta Maltese; Mexico Mexican; Moldova Moldovan; Monaco; Mongolia Mongolian;
Montenegro Montenegrin; Morocco Moroccan; Mozambique Mozambican; Myanmar Burma Burmese; Namibia Namibian;
Nepal Nepali Nepalese; Netherlands Dutch Holland Kingdom_of_the_Netherlands; New_Zealand New_Zealander;
Nicaragua Nicaraguan; Niger; Nigeria Nigerian; North_Korea North_Korean; North_Macedonia Macedonia Macedonian;
Norway Norwegian; Oman Omani; Pakistan Pakistani; Palestine Palestinian; Panama Panamanian; Papua_New_Guinea;
Paraguay Paraguayan; Peru Peruvian; Philippines Filipino Filipina Philippine; Poland Polish; Portugal Portuguese;
Puerto_Rico Puerto_Rican; Qatar Qatari; Romania Romanian; Russia Russian; Rwanda Rwandan; Saudi_Arabia Saudi;
Senegal Senegalese; Serbia Serbian; Sierra_Leone; Singapore Singaporean; Slovakia Slovak; Slovenia Slovenian Slovene;
Somalia Somali; South_Africa South_African; South_Korea South_Korean Korea Korean; Soviet_Union Soviet USSR;
Spain Spanish Catalan; Sri_Lanka Sri_Lankan; Sudan Sudanese; Sweden Swedish; Switzerland Swiss; Syria Syrian;
Taiwan Taiwanese; Tajikistan Tajik; Tanzania Tanzanian; Thailand Thai; Trinidad_and_Tobago Trinidadian;
Tunisia Tunisian; Turkey Turkish; Turkmenistan Turkmen; Uganda Ugandan; Ukraine Ukrainian;
United_Arab_Emirates UAE Emirati;
United_Kingdom UK U.K. British Britain England English Scotland Scottish Wales Welsh Northern_Ireland Northern_Irish;
United_States US U.S. USA U.S.A. America American United_States_of_America; Uruguay Uruguayan; Uzbekistan Uzbek;
Venezuela Venezuelan; Vietnam Vietnamese; Yemen Yemeni; Yugoslavia Yugoslav; Zambia Zambian; Zimbabwe Zimbabwean
"""
_COUNTRY_OF = {
    folded(name): names.split()[0].replace("_", " ") for names in _COUNTRIES.split(";") for name in names.split()
}
_ANY = re.compile(
    rf"(?<!\bnew )(?<!\bsouth )(?<!\blatin )\b(?:{'|'.join(sorted(_COUNTRY_OF, key=len, reverse=True))})\b"
)


def country_named(text: str) -> str | None:
    """Where the whole text is a word for a country or its people."""
    return _COUNTRY_OF.get(folded(text).removeprefix("the "))


def is_nationality(word: str) -> bool:
    return country_named(word) not in (None, word) and word.endswith(("an", "sh", "ch", "ese", "i", "ss", "ek", "ic"))


def countries_in(text: str) -> set[str]:
    return {_COUNTRY_OF[name] for name in _ANY.findall(folded(text))}
