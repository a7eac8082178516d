"""The recipe schema. Field names are the documented recipe keys, and descriptions are shown as tooltips."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, model_validator

StageName = Literal["train", "gslre", "cra", "adw", "share", "export"]
Ratio = Annotated[float, Field(ge=0, lt=1)]
Width = Annotated[int, Field(ge=8, le=8192)]
Depth = Annotated[int, Field(ge=0, le=16)]

_WIDTH_COUNTS = {"swift": 6, "cnn9": 8, "resnet": 3, "incbn": 9}


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False)


class Architecture(Section):
    kind: Literal["swift", "cnn9", "resnet", "incbn"] = "swift"
    input_size: int = Field(default=64, ge=24, le=256, description="Side of the input image, in pixels")
    widths: list[Width] = Field(default=[32, 64, 128, 192, 512, 256], description="Channels of each layer or stage")
    blocks: list[Depth] = Field(
        default=[0, 1, 1], min_length=3, max_length=3, description="For swift: residual blocks at each of three scales"
    )
    dropout: Ratio = Field(default=0.0, description="Dropout probability before the classifier")
    scaled_shortcuts: bool = Field(default=True, description="For resnet: learn a scale for each shortcut")
    ranks: dict[str, PositiveInt] = Field(default={}, description="Rank of each layer that GSLRE decomposed")

    @model_validator(mode="after")
    def _validate_shape(self) -> Self:
        if len(self.widths) != _WIDTH_COUNTS[self.kind]:
            raise ValueError(f"{self.kind} takes {_WIDTH_COUNTS[self.kind]} widths, got {len(self.widths)}")
        if self.kind == "cnn9" and self.input_size < 32:
            raise ValueError(f"input_size must be at least 32 for the five poolings of cnn9, got {self.input_size}")
        return self


class Source(Section):
    match: list[str] = Field(min_length=1, description="Wildcard patterns for a file or directory name under the paths")
    share: Ratio = Field(default=0.0, description="Fraction of sampled hanzi; 0 pools it with unlisted data")
    terms: str = Field(default="", description="The source and its terms, for the model's card")
    balance: float = Field(default=0.5, ge=0, le=1, description="Class weight is sample count to this power")
    logit_adjustment: float = Field(default=0.0, ge=0, description="If above 0, replaces data.logit_adjustment")
    running_text: bool = Field(default=False, description="Consecutive samples are neighbours in a line of text")


class Data(Section):
    paths: list[str] = Field(default=[], description="Labelled data, fonts and stroke templates to train on")
    sources: list[Source] = Field(default=[], description="Parts of the data with their own share, terms and prior")
    validation_paths: list[str] = Field(default=[], description="Labelled data for checkpoint selection")
    synthetic: bool = Field(default=False, description="Add the bundled stroke templates and font")
    needs_handwriting: bool = Field(default=False, description="Refuse to train on synthetic data alone")
    cleaning: str = Field(default="", description="A CSV list of samples to drop, crop or relabel")
    terms: str = Field(default="", description="The data's terms, for the model's card")
    charset: Literal["level1", "gb2312", "simplified", "traditional", "latin", "shipped", "extended", "all"] = Field(
        default="all",
        description="Other labels are excluded. shipped is GB2312, digits and 13 marks; extended is all 10,886",
    )
    characters: str = Field(default="", description="If given, only these are kept")
    classes: int = Field(default=0, ge=0, description="If above 0, keep this many characters, chosen at random")
    validation_share: Ratio = Field(default=0.03, description="Fraction of writers held out, without validation_paths")
    validation_samples: PositiveInt = Field(default=6000, description="Maximum number of validation samples")
    scan_share: Ratio = Field(default=0.04, description="Minimum fraction of scans among the samples")
    synthetic_share: Ratio = Field(default=0.0, description="Minimum fraction of templates and fonts")
    symbol_share: Ratio = Field(default=0.0, description="If above 0, the fraction of non-hanzi symbols")
    recombined_share: Ratio = Field(default=0.0, description="Fraction assembled from handwritten components")
    scribble_share: Ratio = Field(default=0.0, description="Fraction of scribbles, trained as non-characters")
    empty_cell_share: Ratio = Field(default=0.0, description="Fraction of empty cells, also non-characters")
    missegmented_share: Ratio = Field(default=0.0, description="Fraction of wrong cuts, also non-characters")
    clutter_share: Ratio = Field(default=0.0, description="Fraction with added borders, guides, rules or noise")
    logit_adjustment: float = Field(
        default=0.0, ge=0, description="If above 0, the loss cancels each source's class prior, down to minus this"
    )
    replay_samples: int = Field(default=0, ge=0, description="If above 0, the size of a replay buffer on a GPU")
    hard_boost: float = Field(default=0.0, ge=0, le=50, description="Extra sampling weight of hard trajectories")
    written_share: Ratio = Field(default=0.0, description="Minimum fraction of real handwriting")
    distortion: float = Field(default=1.0, ge=0, le=3, description="Strength of geometric distortion; 0 disables it")
    simple_boost: float = Field(default=0.0, ge=0, le=2, description="Oversampling exponent for simple characters")
    flip_share: Ratio = Field(default=0.0, description="Fraction mirrored horizontally, which turns 人 into 入")
    rescale: float = Field(default=1.0, ge=1, le=4, description="Maximum factor of random rescaling")
    pca_noise_share: Ratio = Field(default=0.0, description="Fraction with noise along the principal components")

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if self.recombined_share and not self.synthetic:
            raise ValueError("recombined_share needs synthetic, whose templates say how characters divide")
        if self.recombined_share + self.scribble_share + self.empty_cell_share + self.missegmented_share >= 1:
            raise ValueError("the recombined, scribble, empty_cell and missegmented shares must sum to less than 1")
        if (total := sum(source.share for source in self.sources)) >= 1:
            raise ValueError(f"the shares of sources must sum to less than 1, got {total:g}")
        return self

    @property
    def lacks_handwriting(self) -> bool:
        return not self.paths and (self.needs_handwriting or not self.synthetic)


class Optimization(Section):
    steps: int = Field(default=1000, ge=0, description="Batches to train on")
    batch_size: int = Field(default=256, ge=16, multiple_of=16, description="Samples in a batch, over all processes")
    optimiser: Literal["muon", "adam", "sgd"] = "muon"
    rate: float = Field(default=0.015, gt=0, description="Peak learning rate")
    weight_decay: float = Field(default=0.03, ge=0, description="Of weight matrices and kernels only")
    schedule: Literal["linear", "steps", "exponential"] = "linear"
    hold: Ratio = Field(default=0.25, description="For linear: fraction of the steps before the rate decays")
    last_rate: float = Field(default=0.0, ge=0, description="For linear: the final learning rate")
    tenfold_every: PositiveInt = Field(default=70_000, description="For other schedules: steps per tenfold decay")
    label_smoothing: Ratio = Field(default=0.1, description="Probability mass moved to the other classes")
    fixed_statistics: bool = Field(default=False, description="Freeze batch normalization's running statistics")
    compile: bool = Field(default=False, description="On a GPU, use torch.compile, which takes a minute to start")
    validate_every: PositiveInt = Field(default=1000, description="Steps between validations")
    patience: int = Field(default=0, ge=0, description="If above 0, stop after this many validations without a gain")


class FineTuning(Optimization):
    rate: float = Field(default=0.004, gt=0, description="Peak learning rate")


class Gslre(FineTuning):
    speed_up: float = Field(default=4.0, gt=0, description="Target speed-up of each decomposed layer")
    ranks: list[NonNegativeInt] = Field(default=[], description="Overrides speed_up; a rank of 0 skips its layer")
    supervision: Literal["global", "local"] = Field(default="global", description="local is the baseline, LSLRE")
    layer_steps: int = Field(default=200, ge=0, description="After each layer; steps are for the final fine-tune")


class Cra(Section):
    tolerance: float = Field(default=0.1, ge=0, le=100, description="Points of top-1 that pruning one layer may cost")
    ratio_step: float = Field(default=0.05, gt=0, le=0.5, description="Spacing of the ratios tried")


class Adw(FineTuning):
    ratios: list[Ratio] = Field(default=[], description="Pruning ratio for all layers or for each; default: CRA's")
    threshold: Literal["adaptive", "fixed"] = Field(default="adaptive", description="fixed is the baseline")
    pruning_share: float = Field(default=0.6, gt=0, le=1, description="Fraction of steps until thresholds freeze")
    interval: PositiveInt = Field(default=10, description="Steps between prunings")


class Share(FineTuning):
    steps: int = Field(default=100, ge=0, description="Batches to fine-tune the codebooks on")
    spacing: float = Field(default=0.0, ge=0, le=2, description="If above 0, uniform codebooks with this step")
    latent_steps: int = Field(default=0, ge=0, description="With spacing: batches of quantization-aware training")
    latent_rate: float = Field(default=0.003, gt=0, description="Peak learning rate of the latent steps")
    convolution_bits: int = Field(default=6, ge=2, le=7, description="Of a convolution's codebook")
    linear_bits: int = Field(default=5, ge=2, le=7, description="Of a linear layer's codebook")


class Export(Section):
    int8: bool = Field(default=True, description="Otherwise float32")
    calibration_samples: int = Field(default=512, ge=16, description="Training samples that set the int8 ranges")
    prior: float = Field(default=0.0, ge=0, le=1, description="Weight of log character frequency in the logits")
    rare_penalty: float = Field(default=0.0, ge=0, description="Logits subtracted from the rarest hanzi")
    letter_penalty: float = Field(default=0.0, ge=0, description="Logits subtracted from letters and ASCII symbols")
    compression: Literal["deflate", "lzma"] = Field(default="deflate", description="lzma is smaller, but opens slower")


class Distillation(Section):
    teacher: str = Field(default="", description="A model's name or path")
    cotrain: bool = Field(default=False, description="Train the network in [teacher] beside this one, as its teacher")
    preserve: bool = Field(default=False, description="Distil from the starting model, on synthetic samples only")
    weight: float = Field(default=0.5, ge=0, le=1, description="Weight of the distillation loss")
    temperature: float = Field(default=2.0, gt=0, description="Divides both models' logits in the distillation loss")
    handicap: float = Field(default=0.0, ge=0, description="Logit penalty for classes that the teacher lacks")


class Recipe(Section):
    format: Literal[1] = Field(default=1, description="The version of this file's format")
    name: str = Field(default="model", pattern=r"^\w[\w .-]*$", description="The model file's name")
    description: str = Field(default="", description="For the model's card")
    seed: int = Field(default=0, ge=0, description="Of the initial weights and the batches")
    device: Literal["auto", "cpu", "cuda"] = "auto"
    start: str = Field(default="", description="A pretrained model; its architecture replaces [network]")
    stages: list[StageName] = Field(
        default=["train", "export"], description="A subset of train, gslre, cra, adw, share and export, in that order"
    )
    network: Architecture = Architecture()
    teacher: Architecture = Architecture()
    data: Data = Data()
    distil: Distillation = Distillation()
    train: Optimization = Optimization()
    gslre: Gslre = Gslre()
    cra: Cra = Cra()
    adw: Adw = Adw()
    share: Share = Share()
    export: Export = Export()

    @model_validator(mode="after")
    def _check_stages(self) -> Self:
        if (
            self.stages != [stage for stage in get_args(StageName) if stage in self.stages]
            or "export" not in self.stages
        ):
            raise ValueError(f"stages must keep the order {', '.join(get_args(StageName))}, and end with export")
        if self.distil.preserve and (self.distil.teacher or not (self.start and self.data.synthetic)):
            raise ValueError("distil.preserve needs a starting model and data.synthetic, and takes no other teacher")
        if self.distil.cotrain and (self.distil.teacher or self.distil.preserve or "train" not in self.stages):
            raise ValueError("distil.cotrain needs the stage train, and excludes distil.teacher and distil.preserve")
        if self.share.latent_steps and not self.share.spacing:
            raise ValueError("share.latent_steps needs share.spacing above 0")
        if "adw" in self.stages and "cra" not in self.stages and not self.adw.ratios:
            raise ValueError("the stage adw needs adw.ratios, or the stage cra to find them")
        return self
