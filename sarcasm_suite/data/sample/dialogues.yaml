# Model-written. In each scene one person says a line, and another answers in one of several ways.
# {s} is who answers and {t} who spoke first. `mock` is what every sarcastic answer means.
english:
  names: [Asha, Ravi, Meera, Tom, Priya, Dev, Nina, Omar, Leela, Sam, Kiran, Julia, Arjun, Zoe, Farah, Ben]
  scenes:
    - says: ["I made dinner for everyone.", "I am cooking again tonight.", "I cooked something new today."]
      sarcasm: ["Lovely, I will keep the fire extinguisher close.", "Great, the smoke alarm needed the exercise.", "Wonderful, I had been longing for charcoal.", "Perfect, the firemen must miss us by now."]
      mock: "{s} mocks {t}'s cooking, implying that {t} burns the food."
      joy: ["Thank you, it smells really good!", "Thanks, this is lovely. I am really enjoying it."]
      anger: ["You left the stove on again. That is dangerous!", "You used all my food without asking. I am so cross!"]
    - says: ["Sorry, I am a bit late.", "I only kept you waiting for an hour."]
      sarcasm: ["Right on time, as always.", "Oh good, I love standing in the rain.", "No rush, I only grew a beard."]
      mock: "{s} mocks {t} for always being late."
      neutral: ["The table is booked for eight.", "Okay, the film starts at nine."]
      anger: ["I am sick of waiting for you every single time!", "This is rude, and I have had enough of it!"]
    - says: ["Did you hear me singing?", "I have been practising my song all day."]
      sarcasm: ["Beautiful, even the dogs joined in.", "Marvellous, I never needed my ears anyway.", "Bravo, the neighbours are moving out."]
      mock: "{s} mocks {t}'s singing, implying that it sounds awful."
      joy: ["I loved it, you have such a warm voice!", "That was beautiful, well done!"]
      joke: ["Ha, let us start a band and call it The Shower Curtains!", "Hehe, the kettle wants to sing a duet with you!"]
    - says: ["I will drive us there.", "I parked the car myself."]
      sarcasm: ["Excellent, let me just update my will.", "Brilliant, the lamp post never saw it coming.", "Fantastic, I have always wanted to see the hospital."]
      mock: "{s} mocks {t}'s driving, implying that it is dangerous."
      neutral: ["The keys are on the kitchen table.", "Good, it is about twenty minutes away."]
      sadness: ["I still miss our old car so much.", "I wish Dad were still here to drive us."]
    - says: ["I tidied my room.", "I cleaned the flat today."]
      sarcasm: ["Spotless, I can almost see the floor.", "Impressive, you moved one whole sock.", "Wow, the mice will be so confused."]
      mock: "{s} mocks {t} for being messy."
      joy: ["That is so kind, the place looks lovely!", "Great, thanks, that is a big help!"]
      anger: ["You threw away my papers! How dare you!", "Never touch my things again! I mean it."]
    - says: ["I fixed the tap.", "I repaired the sink on my own."]
      sarcasm: ["Super, we always wanted an indoor pool.", "Genius, now it leaks in two places.", "Wonderful, shall I fetch the boat?"]
      mock: "{s} mocks {t}'s repairs, implying that {t} made things worse."
      neutral: ["I will put the tools back in the shed.", "All right, I will turn the water back on."]
      joke: ["Ha, so you finally tapped into your talent!", "Haha, so that is one worry down the drain!"]
    - says: ["I wrote another poem.", "Shall I read you my new poem?"]
      sarcasm: ["Oh good, I was having trouble sleeping.", "Only forty verses? How generous.", "Splendid, Shakespeare must be trembling."]
      mock: "{s} mocks {t}'s poems, implying that they are boring."
      joy: ["Yes please, I really enjoyed the last one!", "Oh good, I like your poems very much!"]
      sadness: ["Not today. I feel too low to listen.", "It reminds me of my sister, and I miss her."]
    - says: ["I bought you a present.", "I got this for your birthday."]
      sarcasm: ["A free pen! You must have saved for years.", "How generous, a used teabag.", "Wow, the bargain bin outdid itself."]
      mock: "{s} mocks {t} for being stingy."
      joy: ["Oh, thank you, it is exactly what I wanted!", "How kind of you, this is perfect!"]
      sadness: ["Nobody else remembered. I felt so lonely today.", "Thanks. I am just too unhappy to celebrate."]
    - says: ["I got up at noon today.", "I need a rest after all that work."]
      sarcasm: ["Careful, you might wear out the sofa.", "What a hero, five whole minutes of effort.", "Amazing, the sloths are taking notes."]
      mock: "{s} mocks {t} for being lazy."
      neutral: ["There is some tea in the pot.", "Okay, I will be in the other room."]
      anger: ["I do everything in this house, and I am furious!", "Get up and help me! I am fed up with this."]
    - says: ["I know a shortcut.", "We do not need a map, follow me."]
      sarcasm: ["Great, I have always wanted to see another country.", "Perfect, your last one only took three hours.", "Lead on, Columbus."]
      mock: "{s} mocks {t} for always getting lost."
      neutral: ["The station is about two miles from here.", "Fine, we turn left at the bridge."]
      joke: ["Haha, if we meet a penguin, we turn back!", "Hehe, last one there buys the ice cream!"]
    - says: ["I did not tell anyone your secret.", "Your secret is safe with me."]
      sarcasm: ["Of course, only the whole town knows.", "Sure, as safe as on the evening news.", "What a relief, you only told the postman."]
      mock: "{s} mocks {t} for gossiping."
      sadness: ["I wish it had never happened. It still hurts.", "I am so ashamed, I could cry."]
      anger: ["Stop lying to me! I am so angry with you.", "You promised, and you broke your word! Get out!"]
    - says: ["I watered your plants.", "I looked after the garden while you were away."]
      sarcasm: ["Lovely, brown is my favourite colour.", "Well done, even the cactus gave up.", "Wonderful, I always wanted a desert."]
      mock: "{s} mocks {t} for letting the plants die."
      sadness: ["My mother's roses are gone. I am heartbroken.", "It is sad to see the old tree dying."]
      joke: ["Hehe, did they say thank you, or just leaf?", "Haha, I hope the ferns behaved themselves!"]
    - says: ["My code is finished.", "I pushed my change without testing it."]
      sarcasm: ["Terrific, I had no plans for the weekend.", "Great, the customers love a surprise.", "Flawless, it only crashes on weekdays."]
      mock: "{s} mocks {t}'s work, implying that it is full of mistakes."
      neutral: ["I will review it after lunch.", "Thanks, the meeting is at three."]
      joke: ["Ha, tell the bugs to wipe their feet first!", "Hehe, may your bugs be few and friendly!"]
    - says: ["Do you like my new shirt?", "I chose this outfit myself."]
      sarcasm: ["Very subtle, they can see it from space.", "Gorgeous, the circus will want it back.", "So elegant, I used to have those curtains."]
      mock: "{s} mocks {t}'s clothes, implying that they are ugly."
      joy: ["You look wonderful, I am so happy for you!", "Yes, it is lovely, it really suits you!"]
      neutral: ["It should go in a cold wash.", "I think they also sell it in blue."]
    - says: ["I have one quick story to tell.", "Let me explain it once more."]
      sarcasm: ["Oh please do, the first nine times flew by.", "Sure, I have the whole year free.", "Thrilling, wake me for the ending."]
      mock: "{s} mocks {t} for talking too much."
      sadness: ["Sorry, I cannot. I have had some very sad news.", "Maybe later. I feel miserable today."]
      joke: ["Haha, wait, let me get my popcorn and my pyjamas!", "Ha, does this one come with a dragon?"]
hinglish:
  names: [Anita, Rohan, Pooja, Vikram, Neha, Kabir, Sunil, Tara]
  scenes:
    - says: ["Aaj khaana maine banaya hai.", "Maine aaj daal banayi hai.", "Meri banayi sabzi chakhi?"]
      sarcasm: ["Wah, doctor ko pehle hi bula lete hain.", "Bahut badhiya, koyla to mujhe pasand hi hai.", "Kya baat hai, namak ki dukaan khol lo."]
      mock: "{s} {t} ke kharab khaane ka mazaak banata hai."
      joy: ["Shukriya, khushbu bahut achchhi aa rahi hai!", "Bahut swaad hai, sach mein maza aa gaya!"]
      anger: ["Tumne phir gas khuli chhod di! Bas karo!", "Rasoi itni gandi kyon chhodi? Mujhe gussa mat dilao!"]
    - says: ["Sorry, thodi der ho gayi.", "Main bas do ghante late hoon.", "Mujhe aane mein der to nahi hui?"]
      sarcasm: ["Arre wah, itni jaldi aa gaye.", "Koi baat nahi, agle saal aa jaate.", "Kamaal hai, ghadi bhi sharma gayi."]
      mock: "{s} {t} ko hamesha der se aane par taana deta hai."
      neutral: ["Gaadi saat baje nikalti hai.", "Theek hai, baaki log andar baithe hain."]
      anger: ["Roz ka yahi tamasha hai, mujhe bahut gussa aa raha hai!", "Chup raho! Main tumse bahut naraaz hoon."]
    - says: ["Mera gaana kaisa laga?", "Main ek aur gaana sunata hoon.", "Tumne mujhe gaate hue suna?", "Maine naya gaana seekha hai."]
      sarcasm: ["Wah wah, gali ke kutte bhi bhaag gaye.", "Bahut surila, kaan se khoon aa gaya.", "Zaroor, padosi to waise bhi ghar bech rahe hain."]
      mock: "{s} {t} ke besure gaane ka mazaak banata hai."
      joy: ["Bahut sundar, dil khush ho gaya!", "Kitni pyaari awaaz hai, shukriya!"]
      joke: ["Haha, chalo bathroom mein concert rakhte hain!", "Hehe, chalo main thaali bajata hoon!"]
    - says: ["Main tumhare liye tohfa laya hoon.", "Aaj chai ke paise main dunga.", "Mera tohfa pasand aaya?"]
      sarcasm: ["Arre wah, poore do rupaye kharch kar diye.", "Kya baat hai, Kuber bhi sharma jaye.", "Sambhal ke, batue se titli udegi."]
      mock: "{s} {t} ko kanjoos hone par taana deta hai."
      sadness: ["Aaj mann bahut udaas hai, maa ki yaad aa rahi hai.", "Shukriya, par aaj main bahut dukhi hoon."]
      joke: ["Hehe, phir to samose bhi party mein aayenge!", "Haha, aaj to chai bhi naachegi!"]
    - says: ["Main aaj bahut thak gaya.", "Main abhi so kar utha hoon.", "Main thoda aur aaram kar loon?"]
      sarcasm: ["Haan, sofa todna bhi to mehnat hai.", "Shabash, Kumbhkaran ko bhi hara diya.", "Wah, itna kaam mat kiya karo."]
      mock: "{s} {t} ko aalsi hone par taana deta hai."
      neutral: ["Chai mez par rakhi hai.", "Achchha, main das baje tak aata hoon."]
      sadness: ["Mujhe bhi neend nahi aayi, bahut dukh ho raha hai.", "Ghar bahut soona lagta hai, rona aa raha hai."]
