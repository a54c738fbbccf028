// The build puts this in the place of `Intl.Segmenter`. A library makes one as it loads, which reads
// Unicode's rules and takes longer than most commands' queries.
class LazySegmenter {
  #options;
  #segmenter;

  constructor(...options) {
    this.#options = options;
  }

  segment(text) {
    return (this.#segmenter ??= new globalThis.Intl.Segmenter(...this.#options)).segment(text);
  }
}

export { LazySegmenter as 'Intl.Segmenter' };
