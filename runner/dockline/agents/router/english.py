"""The English that every routes file starts from. A file's `language` and `spellings` add to it.

Each entry is a regex over a clause's words: lower case, single spaces, no apostrophes or hyphens.
"""

from typing import Literal

Kind = Literal[
    "greeting",
    "courtesy",
    "lead_in",
    "tail",
    "polite",
    "remark",
    "pronoun",
    "answer",
    "correction",
    "yes",
    "dismissal",
    "again",
    "prohibition",
    "negation",
    "condition",
    "hearsay",
    "yes_no_question",
    "opener",
    "plain",
]

_DAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"

PHRASES: dict[Kind, list[str]] = {
    "greeting": [
        "(hi|hello|hey|hiya|howdy|yo|morning|good (morning|afternoon|evening))( (there|team|all|guys|folks|bot))?",
        "oh|um|well|excuse me|sorry( to bother you)?|quick (one|question|favou?r)|one more thing|by the way",
    ],
    "courtesy": [
        "(many )?thanks( (a (lot|ton|bunch|million)|much|in advance|again))?|thank you( very)?( much)?|cheers|ta",
        "much appreciated|appreciate it",
        "please|kindly|ok|alright|all right|right|great|good|cool|perfect|nice|got it|sounds good",
        "mate|buddy|boss|urgent|priority|rush|asap|👍|🙏|🙂|😊|✅",
    ],
    "lead_in": [
        "(can|could|would|will) you( (be able to|possibly|be (kind|good) (as|enough) to))?|any chance you (can|could)",
        "(can|could) (someone|somebody)|(i|we) (really )?(need|want|would like|would love)( (for )?you)? to",
        "(need|want)( you)? to|you (can|may|need to)|(i|we) (have|got|have got) to|got to|i am (asking|telling) you to",
        "go ahead|go on|go|lets|(it is )?time to|feel free to|do me a favou?r|help me|try to|proceed to",
        "(we|you) are (good|clear|cleared|ready) to|(do you think|i (was|am) wondering if|i wonder if) you (can|could)",
        "(be|make) sure (to|you)|do not forget to|(i|we) (authori[sz]e|instruct) you to",
        "just|now|next|first|finally|also|then|actually|quickly|immediately|urgently|yes",
    ],
    "tail": [
        "(right )?now|right away|straight away|immediately|at once|urgently|quickly|real quick|pronto|today|again",
        "as soon as (possible|you can)|if you (can|could|would)",
        "when you (can|(get|have) a (chance|sec|second|minute|moment))",
        "at your earliest convenience|(no|without) delay|if you do not mind|as (planned|agreed|discussed|usual)",
        "for (me|us)|too|as well|first|only|manually|one more time|once more|(will|would|can|could) you",
    ],
    "polite": [
        "(can|could|would|will) (you|someone|somebody)|(if|chance|think) you",
        "(can|could) (i|we) (get|have)|mind|please|kindly",
    ],
    "remark": [
        "(it|this|that) is (very |really )?(urgent|important|a rush|a priority|(top|high) priority|approved|overdue)",
        "(we are|i am) (all )?(ready|set|waiting|good to go)( (for|on) (it|{value}))?",
        "all (good|set|clear)( (on|for|with) {value})?|it (is|has) (been )?approved( by (the|my|a) \\S+)?",
        "(we are|i am) ((running )?(late|behind( schedule)?)|in a (hurry|rush))|(i )?(approve|confirm)|approved",
        "(let me know|tell me|confirm)( (when|once) (it is |you are |that is )?done)?|we need it( now| today)?",
    ],
    "pronoun": ["it|its|that|this|(that|this|the same) one|them|they|those|these"],
    "answer": [
        "it is|that is|that would be|i (mean|meant|said|want)|make (it|that)|use|try|do|for|only",
        "(the )?(one|number|id)( (is|called|numbered))?",
    ],
    "correction": ["actually|sorry|oh|um|well|first"],
    "yes": ["yes( (i do|do))?|correct|confirm|confirmed|sure|do it|go ahead|go for it|please do|proceed|that is right"],
    "dismissal": [
        "never ?mind( (that|it))?|(forget|cancel|scratch|skip|drop|leave|ignore|disregard) (it|that|this|about it)",
        "(no )+thanks|no|nope|nah|stop|cancel|abort|not (now|yet)|none|nothing|neither|do not( bother)?|no need",
    ],
    "again": ["(try|do)( (it|that))? (again|once more|one more time)|retry( (it|that))?|again|resend( it)?"],
    "prohibition": ["do not|never|no need to"],
    "negation": [
        "no|not|never|nope|nah|cannot|neither|nor|without|stop|cancel|abort|undo|avoid|refrain|wait|hold (on|off)",
        "hang on|nevermind|forget (it|that)|scratch|disregard|ignore (that|this)|kidding|joking|jk|oops|wrong",
        "mistake|changed my mind|second thoughts?|take that back|instead|rather|except|cancell?ed|postponed|delayed",
    ],
    "condition": [
        "if|unless|whether|provided|providing|assuming|suppose|supposing|imagine|pretend|hypothetically|in theory",
        "in case|as long as|depending|subject to|pending|maybe|perhaps|might|simulate|dry run|would happen|only",
        "when|whenever|once|after|afterwards|before|until|till|as soon as|later|soon|eventually|tomorrow|tonight",
        f"{_DAYS}|noon|lunch|next (week|month|shift)|this (afternoon|evening)|end of|remind",
        "in (a|an|[0-9]+) (bit|while|minutes?|mins?|hours?|days?)|make sure|enough|check (that )?{value} (is|has)",
        "(^|{value} |it )at [0-9:]+ ?(am|pm)?",
    ],
    "hearsay": [
        "said|says|say|saying|told|telling|asked|asking|wrote|heard",
        "did|was|were|had|already|yesterday|should|shall|why|who (can|will)",
        "how to|(how|where) (do|does|can|could|would) (i|you|one)|how (do|can) we|(can|could|may|do) i (check|see)",
        "(i|we|they) will|(do|does) (you|we|they) (check|look)",
    ],
    "yes_no_question": ["(is|are|do|does|has|have|any|got)( .*)?"],
    "opener": ["how|what|where|which|who|check|look|show|find|pull|see|know|get|(tell|give) (me|us)|the|an?|{value}"],
    "plain": [
        "a an the of for on in at to me us my our we i you it its is are be do does have has got there this that",
        "what which where how much many any all some about up with from current currently still each both",
        "tell show give get check look find see pull know need want like would can could",
    ],
}

SPELLINGS = {
    "please": "pls plz plse pleas plez",
    "thanks": "thx thanx thnx tnx ty tks thks",
    "you": "u ya",
    "ok": "okay k kk",
    "yes": "y yeah yep yup yea",
    "the": "teh da",
    "and": "& + n adn",
    "how": "hw hwo",
    "many": "mny mnay manny",
    "how many": "howmany",
    "what": "wat wht waht",
    "where": "wher whre",
    "number": "# num nr",
    "because": "cos cuz coz bc since",
    "never mind": "nvm",
    "right now": "rn",
    "tomorrow": "tmrw tmr",
    "by the way": "btw",
    "let me know": "lmk",
    "give me": "gimme",
    "want to": "wanna",
    "got to": "gotta",
    "do not": "don't dont",
    "does not": "doesn't doesnt",
    "did not": "didn't didnt",
    "is not": "isn't isnt",
    "are not": "aren't arent",
    "was not": "wasn't wasnt",
    "has not": "hasn't hasnt",
    "have not": "haven't havent",
    "will not": "won't wont",
    "would not": "wouldn't wouldnt",
    "should not": "shouldn't shouldnt",
    "must not": "mustn't mustnt",
    "cannot": "can't cant",
    "i am": "i'm im",
    "we are": "we're",
    "you are": "you're youre",
    "they are": "they're theyre",
    "i would": "i'd",
    "we would": "we'd",
    "i will": "i'll",
    "we will": "we'll",
    "i have": "i've ive",
    "we have": "we've weve",
    "it is": "it's",
    "that is": "that's thats",
    "what is": "what's whats",
    "where is": "where's wheres",
    "who is": "who's whos",
    "how is": "how's hows",
    "there is": "there's theres",
    "lets": "let's",
}

# Words that end one clause and start the next.
JOINERS = frozenset({"and", "then", "also", "plus", "so", "but", "because"})
QUESTION_WORDS = frozenset({"how", "what", "where", "who", "which"})

BuiltinReply = Literal[
    "not_understood",
    "courtesy",
    "dismissed",
    "too_much",
    "other_tenant",
    "forbidden",
    "negated",
    "conditional",
    "confirm",
    "repeated",
    "lost",
    "failed",
]

REPLIES: dict[BuiltinReply, str] = {
    "not_understood": "I did not understand that. What do you need?",
    "courtesy": "What can I do for you?",
    "dismissed": "All right, I will do nothing further.",
    "too_much": "That is too much for one message, so I did none of it. Could you send it in smaller parts?",
    "other_tenant": "I can only work with your own organisation's data.",
    "forbidden": "Your role does not allow me to {action}.",
    "negated": "Understood, I will not {action}. What would you like instead?",
    "conditional": "I act only on a direct request for right now, so I did not {action}. Will you tell me when?",
    "confirm": "Do you want me to {action} now? Answer yes or no.",
    "repeated": "You already had me {action}, so I did not send it again.",
    "lost": "I tried to {action} and got no answer, so it may have happened. A person must check before a retry.",
    "failed": "I could not {action} because the service failed. A person needs to look into it.",
}
