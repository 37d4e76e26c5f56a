#include "lexicon.h"

#include <bitset>
#include <string_view>
#include <vector>

#include "spelling.h"

namespace qagn {
namespace {

struct Entry {
  uint32_t classes;
  std::string_view words;
};

constexpr Entry kEntries[] = {
    {kFunction,
     "s t not no nor so than then there here this that these those they them their we us our you your i me my such "
     "both each all any some many most more other another one only very however later now still been being having "
     "himself herself itself themselves often sometimes usually commonly well just even thus meanwhile eventually "
     "few several two three instead furthermore nevertheless afterwards soon together yet prior due"},
    {kFunction | kArticle, "the a an"},
    {kFunction | kPreposition,
     "of to for with by from on into onto over under about against between among through during without within "
     "towards toward upon as like alongside including via around across behind beyond despite according opposite"},
    {kFunction | kPreposition | kLocative, "in at near throughout"},
    {kFunction | kCopula | kAuxiliary, "is was are were"},
    {kFunction | kCopula, "refers refer comprises consists describes denotes means lies took"},
    {kFunction | kAuxiliary, "am be do does did has have had can could will would shall should may might must"},
    {kFunction | kQuestionWord, "what which who whom whose where when why how"},
    {kFunction | kSubordinator, "when while after before although though because since until if once whereas that"},
    {kFunction | kConjunction, "and or but"},
    {kFunction | kPronoun | kMale, "him"},
    {kFunction | kPronoun | kMale | kNominative, "he"},
    {kFunction | kPronoun | kMale | kPossessive, "his"},
    {kFunction | kPronoun | kFemale | kNominative, "she"},
    {kFunction | kPronoun | kFemale | kPossessive, "her hers"},
    {kFunction | kPronoun | kNominative, "it"},
    {kFunction | kPronoun | kPossessive, "its"},
    {kTitle | kMale, "mr sir lord king prince duke earl count baron emperor pope father brother uncle bishop"},
    {kTitle | kFemale, "mrs ms miss dame lady queen princess duchess countess baroness empress mother sister aunt"},
    {kTitle, "dr professor president senator governor general captain colonel judge minister"},
    {kNameJoiner, "of de da di du del della van von der den la le al el bin ibn y - &"},
    {kFunction | kNaming, "or as also known called officially formerly simply abbreviated named termed"},
    {kClassNoun | kImpersonal,
     "city town village county district region province state country nation island river lake mountain park "
     "municipality borough township parish commune capital republic kingdom empire company corporation band group "
     "album song single film movie series show game novel book magazine newspaper school college university club "
     "team league party station airport building church museum bridge ship label genus species family language "
     "organization organisation network channel award festival war battle castle stadium railway road"},
    {kImpersonal,
     "new north south east west northern southern eastern western central united great greater upper lower national "
     "international royal american british english french german ocean sea bay gulf valley street avenue hall house "
     "theatre records institute academy society association union council army navy force court times news world "
     "cup championship championships games olympics awards prize hospital centre center san los las saint"},
    {kCue,
     "born died located situated based headquartered founded formed established released published produced directed "
     "written developed created owned operated signed played plays served studied educated lived moved member part "
     "seat son daughter wife starring debut type form subfamily tribe order"},
    {kCalendar,
     "january february march april may june july august september october november december monday tuesday "
     "wednesday thursday friday saturday sunday"},
    {kAbbreviation, "mr mrs ms dr st mt jr sr prof gen col lt rev no vs inc co ltd ca"},
    {kQuote, "\" ' `"},
    {kOpening, "( ["},
    {kClosing, ") ]"},
    {kPause, ", ; :"},
    {kStop, ". ! ?"},
    {kMale,
     "aaron abraham adam adrian ahmed alan albert alexander alfred ali allen andre andrew andy anthony antonio arnold "
     "arthur barry ben benjamin bernard bill billy bob bobby brad brian bruce carl carlos charles charlie christian "
     "christopher colin craig dan daniel danny dave david dennis derek dick don donald doug douglas eddie edgar "
     "edmund edward edwin eric ernest eugene felix ferdinand francesco francis francisco francois frank franz fred "
     "frederick friedrich gary geoffrey george gerald giovanni giuseppe gordon graham greg gregory guy hans harold "
     "harry heinrich henri henry herbert howard hugh hugo ian isaac ivan jack jacob jacques jake james jason jeff "
     "jeffrey jeremy jerry jim jimmy joe joel johann john johnny jon jonathan jorge jose joseph josh joshua juan "
     "justin karl keith ken kenneth kevin kurt kyle larry lawrence leo leon leonard louis ludwig luis luke manuel "
     "marc marco marcus mario mark martin matt matthew maurice max michael mick miguel mike mohammed muhammad nathan "
     "neil nicholas nick norman oliver oscar otto patrick paul pedro pete peter phil philip pierre ralph ray raymond "
     "richard rick rob robert roberto roger ron ronald roy rudolf ryan samuel scott sean sergei simon stanley "
     "stephen steve steven stuart ted theodore thomas tim timothy todd tom tommy tony victor vincent vladimir walter "
     "wayne wilhelm william"},
    {kFemale,
     "abby adele agnes alexandra alice alison amanda amber amelia amy ana angela ann anna anne annie audrey barbara "
     "beatrice beth betty bonnie brenda brooke carmen carol caroline carolyn carrie catherine charlotte chloe "
     "christina christine cindy claire clara claudia constance cynthia daisy deborah debbie denise diana diane donna "
     "doris dorothy edith eileen elaine eleanor elena elisabeth eliza elizabeth ella ellen emily emma erica erin "
     "esther ethel eva eve evelyn fiona florence frances gloria grace hannah harriet heather helen helena holly "
     "ingrid irene isabel isabella isabelle jacqueline jane janet jennifer jenny jessica jill joan joanna josephine "
     "joyce judith judy julia julie karen kate katherine kathleen kathryn kathy katie kelly laura lauren leah lily "
     "linda lisa liz lois louisa louise lucy lydia maggie margaret maria marie marilyn marion martha mary matilda "
     "megan melanie melissa michelle mildred molly monica nancy naomi natalie natasha nicole nina olga olivia pamela "
     "patricia paula pauline peggy phoebe phyllis rachel rebecca rita rosa rose ruby ruth sally samantha sandra sara "
     "sarah sharon shirley sophia sophie stephanie sue susan suzanne sylvia teresa theresa tina valerie vanessa vera "
     "victoria wendy zoe"},
};

struct Lexicon {
  std::bitset<1 << 16> possible;  // nearly every look-up is a miss, which this answers from cache
  IdTable words;
  std::vector<uint32_t> classes;

  Lexicon() {
    for (const Entry& entry : kEntries) {
      for (size_t begin = 0, end; begin < entry.words.size(); begin = end + 1) {
        end = std::min(entry.words.find(' ', begin), entry.words.size());
        const uint64_t hash = Spelling(entry.words.substr(begin, end - begin)).hash();
        const int32_t id = words.number(hash);
        possible[hash % possible.size()] = true;
        classes.resize(words.size());
        classes[id] |= entry.classes;
      }
    }
  }
};

const Lexicon kLexicon;

}  // namespace

uint32_t classes_of(uint64_t hash) {
  if (!kLexicon.possible[hash % kLexicon.possible.size()]) return 0;
  const int32_t id = kLexicon.words.find(hash);
  return id == IdTable::kAbsent ? 0 : kLexicon.classes[id];
}

}  // namespace qagn
