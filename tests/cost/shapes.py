"""As much of a data set's summary as a family reads."""

from qlsearch.data.dataset import DataSummary


def image_data(shape):
    ones = (1.0,) * shape[-1]
    return DataSummary.model_construct(input_shape=shape, input_means=ones, input_deviations=ones, features=None)


def survey_data(aps):
    return DataSummary.model_construct(input_shape=(aps,), features=tuple(map(str, range(aps))))
