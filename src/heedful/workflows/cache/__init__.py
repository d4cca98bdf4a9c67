"""Results kept between runs, so that no post is read twice."""
