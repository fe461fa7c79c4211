# Model-written. In each scene one person says a line, and another answers in one of several ways.
# {s} is who answers and {t} who spoke first. `mock` is what every sarcastic answer means.
english:
  names: [Asha, Ravi, Meera, Tom, Priya, Dev, Nina, Omar, Leela, Sam, Kiran, Julia, Arjun, Zoe, Farah, Ben]
  scenes:
    - says: ["I made dinner for everyone.", "I am cooking again tonight.", "I cooked something new today."]
      sarcasm: ["Lovely, I will keep the fire extinguisher close.", "Great, the smoke alarm needed the exercise.", "Wonderful, I had been longing for charcoal.", "Perfect, the firemen must miss us by now."]
      mock: "{s} mocks {t}'s cooking, implying that {t} burns the food."
      joy: "Thank you, it smells really good!"
      anger: "You left the stove on again. That is dangerous!"
    - says: ["Sorry, I am a bit late.", "I only kept you waiting for an hour."]
      sarcasm: ["Right on time, as always.", "Oh good, I love standing in the rain.", "No rush, I only grew a beard."]
      mock: "{s} mocks {t} for always being late."
      neutral: "The table is booked for eight."
      anger: "I am sick of waiting for you every single time!"
    - says: ["Did you hear me singing?", "I have been practising my song all day."]
      sarcasm: ["Beautiful, even the dogs joined in.", "Marvellous, I never needed my ears anyway.", "Bravo, the neighbours are moving out."]
      mock: "{s} mocks {t}'s singing, implying that it sounds awful."
      joy: "I loved it, you have such a warm voice!"
      joke: "Ha, let us start a band and call it The Shower Curtains!"
    - says: ["I will drive us there.", "I parked the car myself."]
      sarcasm: ["Excellent, let me just update my will.", "Brilliant, the lamp post never saw it coming.", "Fantastic, I have always wanted to see the hospital."]
      mock: "{s} mocks {t}'s driving, implying that it is dangerous."
      neutral: "The keys are on the kitchen table."
      sadness: "I still miss our old car so much."
    - says: ["I tidied my room.", "I cleaned the flat today."]
      sarcasm: ["Spotless, I can almost see the floor.", "Impressive, you moved one whole sock.", "Wow, the mice will be so confused."]
      mock: "{s} mocks {t} for being messy."
      joy: "That is so kind, the place looks lovely!"
      anger: "You threw away my papers! How dare you!"
    - says: ["I fixed the tap.", "I repaired the sink on my own."]
      sarcasm: ["Super, we always wanted an indoor pool.", "Genius, now it leaks in two places.", "Wonderful, shall I fetch the boat?"]
      mock: "{s} mocks {t}'s repairs, implying that {t} made things worse."
      neutral: "I will put the tools back in the shed."
      joke: "Ha, so you finally tapped into your talent!"
    - says: ["I wrote another poem.", "Shall I read you my new poem?"]
      sarcasm: ["Oh good, I was having trouble sleeping.", "Only forty verses? How generous.", "Splendid, Shakespeare must be trembling."]
      mock: "{s} mocks {t}'s poems, implying that they are boring."
      joy: "Yes please, I really enjoyed the last one!"
      sadness: "Not today. I feel too low to listen."
    - says: ["I bought you a present.", "I got this for your birthday."]
      sarcasm: ["A free pen! You must have saved for years.", "How generous, a used teabag.", "Wow, the bargain bin outdid itself."]
      mock: "{s} mocks {t} for being stingy."
      joy: "Oh, thank you, it is exactly what I wanted!"
      sadness: "Nobody else remembered. I felt so lonely today."
    - says: ["I got up at noon today.", "I need a rest after all that work."]
      sarcasm: ["Careful, you might wear out the sofa.", "What a hero, five whole minutes of effort.", "Amazing, the sloths are taking notes."]
      mock: "{s} mocks {t} for being lazy."
      neutral: "There is some tea in the pot."
      anger: "I do everything in this house, and I am furious!"
    - says: ["I know a shortcut.", "We do not need a map, follow me."]
      sarcasm: ["Great, I have always wanted to see another country.", "Perfect, your last one only took three hours.", "Lead on, Columbus."]
      mock: "{s} mocks {t} for always getting lost."
      neutral: "The station is about two miles from here."
      joke: "Haha, if we meet a penguin, we turn back!"
    - says: ["I did not tell anyone your secret.", "Your secret is safe with me."]
      sarcasm: ["Of course, only the whole town knows.", "Sure, as safe as on the evening news.", "What a relief, you only told the postman."]
      mock: "{s} mocks {t} for gossiping."
      sadness: "I wish it had never happened. It still hurts."
      anger: "Stop lying to me! I am so angry with you."
    - says: ["I watered your plants.", "I looked after the garden while you were away."]
      sarcasm: ["Lovely, brown is my favourite colour.", "Well done, even the cactus gave up.", "Wonderful, I always wanted a desert."]
      mock: "{s} mocks {t} for letting the plants die."
      sadness: "My mother's roses are gone. I am heartbroken."
      joke: "Hehe, did they say thank you, or just leaf?"
    - says: ["My code is finished.", "I pushed my change without testing it."]
      sarcasm: ["Terrific, I had no plans for the weekend.", "Great, the customers love a surprise.", "Flawless, it only crashes on weekdays."]
      mock: "{s} mocks {t}'s work, implying that it is full of mistakes."
      neutral: "I will review it after lunch."
      joke: "Ha, tell the bugs to wipe their feet first!"
    - says: ["Do you like my new shirt?", "I chose this outfit myself."]
      sarcasm: ["Very subtle, they can see it from space.", "Gorgeous, the circus will want it back.", "So elegant, I used to have those curtains."]
      mock: "{s} mocks {t}'s clothes, implying that they are ugly."
      joy: "You look wonderful, I am so happy for you!"
      neutral: "It should go in a cold wash."
    - says: ["I have one quick story to tell.", "Let me explain it once more."]
      sarcasm: ["Oh please do, the first nine times flew by.", "Sure, I have the whole year free.", "Thrilling, wake me for the ending."]
      mock: "{s} mocks {t} for talking too much."
      sadness: "Sorry, I cannot. I have had some very sad news."
      joke: "Haha, wait, let me get my popcorn and my pyjamas!"
hinglish:
  names: [Anita, Rohan, Pooja, Vikram, Neha, Kabir, Sunil, Tara]
  scenes:
    - says: ["Aaj khaana maine banaya hai.", "Maine aaj daal banayi hai.", "Meri banayi sabzi chakhi?"]
      sarcasm: ["Wah, doctor ko pehle hi bula lete hain.", "Bahut badhiya, koyla to mujhe pasand hi hai.", "Kya baat hai, namak ki dukaan khol lo."]
      mock: "{s} {t} ke kharab khaane ka mazaak banata hai."
      joy: "Shukriya, khushbu bahut achchhi aa rahi hai!"
      anger: "Tumne phir gas khuli chhod di! Bas karo!"
    - says: ["Sorry, thodi der ho gayi.", "Main bas do ghante late hoon.", "Mujhe aane mein der to nahi hui?"]
      sarcasm: ["Arre wah, itni jaldi aa gaye.", "Koi baat nahi, agle saal aa jaate.", "Kamaal hai, ghadi bhi sharma gayi."]
      mock: "{s} {t} ko hamesha der se aane par taana deta hai."
      neutral: "Gaadi saat baje nikalti hai."
      anger: "Roz ka yahi tamasha hai, mujhe bahut gussa aa raha hai!"
    - says: ["Mera gaana kaisa laga?", "Main ek aur gaana sunata hoon.", "Tumne mujhe gaate hue suna?", "Maine naya gaana seekha hai."]
      sarcasm: ["Wah wah, gali ke kutte bhi bhaag gaye.", "Bahut surila, kaan se khoon aa gaya.", "Zaroor, padosi to waise bhi ghar bech rahe hain."]
      mock: "{s} {t} ke besure gaane ka mazaak banata hai."
      joy: "Bahut sundar, dil khush ho gaya!"
      joke: "Haha, chalo bathroom mein concert rakhte hain!"
    - says: ["Main tumhare liye tohfa laya hoon.", "Aaj chai ke paise main dunga.", "Mera tohfa pasand aaya?"]
      sarcasm: ["Arre wah, poore do rupaye kharch kar diye.", "Kya baat hai, Kuber bhi sharma jaye.", "Sambhal ke, batue se titli udegi."]
      mock: "{s} {t} ko kanjoos hone par taana deta hai."
      sadness: "Aaj mann bahut udaas hai, maa ki yaad aa rahi hai."
      joke: "Hehe, phir to samose bhi party mein aayenge!"
    - says: ["Main aaj bahut thak gaya.", "Main abhi so kar utha hoon.", "Main thoda aur aaram kar loon?"]
      sarcasm: ["Haan, sofa todna bhi to mehnat hai.", "Shabash, Kumbhkaran ko bhi hara diya.", "Wah, itna kaam mat kiya karo."]
      mock: "{s} {t} ko aalsi hone par taana deta hai."
      neutral: "Chai mez par rakhi hai."
      sadness: "Mujhe bhi neend nahi aayi, bahut dukh ho raha hai."
