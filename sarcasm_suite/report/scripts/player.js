// The video: playing one turn with its caption, and noticing a file that is gone, wrong or can't be played.
const CUE_GAP = 0.01; // seconds by which a caption ends early, so that it never stands beside the next
const STOP_EARLY = 0.04;
const LENGTH_TOLERANCE = 1.5;

function clock(seconds) {
  return new Date(1000 * seconds).toISOString().slice(seconds < 3600 ? 14 : 11, 19);
}

class Player {
  video = $("#player video");
  #stopAt = null;
  #copy = null; // the file that the reader chose

  // `media` is what media.py says of the file that was analysed.
  constructor(media, rows) {
    this.media = media;
    this.#addCaptions(rows);
    for (const name of ["error", "loadedmetadata"]) this.video.addEventListener(name, () => this.#check());
    this.video.addEventListener("timeupdate", () => this.#stopAtTheEnd()); // a hidden tab draws no frames
    this.video.addEventListener("play", () => this.#watch());
    this.video.addEventListener("seeking", () => {
      const isElsewhere = this.video.currentTime < this.turnStart || this.video.currentTime > this.#stopAt + STOP_EARLY;
      if (isElsewhere) this.#stopAt = null;
    });
    $("#copy").addEventListener("change", ({ target }) => {
      if (!target.files.length) return;
      [this.#copy] = target.files;
      this.video.src = URL.createObjectURL(this.#copy);
      target.value = "";
    });
    this.video.src = media.link;
  }

  play({ start, end }) {
    this.turnStart = start;
    this.#stopAt = Math.max(end - STOP_EARLY, start + CUE_GAP);
    this.video.currentTime = start + CUE_GAP / 2;
    this.video.play().catch(() => {}); // #check says why
  }

  #watch() {
    this.#stopAtTheEnd();
    if (!this.video.paused) requestAnimationFrame(() => this.#watch());
  }

  #stopAtTheEnd() {
    const stopAt = this.#stopAt;
    if (stopAt === null || this.video.currentTime < stopAt) return;
    this.#stopAt = null;
    this.video.pause();
    this.video.currentTime = stopAt;
  }

  #addCaptions(rows) {
    const captions = this.video.addTextTrack("subtitles", "Explanations");
    for (const { facts } of rows) {
      const said = [facts.speaker ? `${facts.speaker}: ${facts.text}` : facts.text, facts.explanation && `→ ${facts.explanation}`];
      const text = said.filter(Boolean).join("\n").replaceAll("&", "&amp;").replaceAll("<", "&lt;");
      captions.addCue(new VTTCue(facts.start, facts.end - CUE_GAP, text));
    }
    captions.mode = "showing";
  }

  #check() {
    tell($("#unplayable"), this.#fault());
  }

  #fault() {
    const { media, video } = this;
    const name = this.#copy?.name ?? media.name;
    const remedy = "Choose a copy in MP4, with H.264 and AAC.";
    if (video.error) return `${name} has moved, or this browser can't play it. Choose where it is now, or a copy in MP4.`;
    if (media.seconds && Number.isFinite(video.duration) && Math.abs(video.duration - media.seconds) > LENGTH_TOLERANCE) {
      return `${name} lasts ${clock(video.duration)}, and the video of this report ${clock(media.seconds)}. If it is the wrong one, choose another.`;
    }
    if (media.picture && !video.videoWidth) return `This browser can't show the picture of ${name}. ${remedy}`;
    const isOriginal = !this.#copy || this.#copy.size === media.bytes;
    if (isOriginal && media.sound && !video.canPlayType(media.sound_type)) {
      return `This browser can't play the sound of ${name} (${media.sound}). ${remedy}`;
    }
    return "";
  }
}
