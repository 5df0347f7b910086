//! A safetensors file, read piece by piece: a query needs only a few rows of its largest table.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use cleo_model::Result;
use ndarray::{Array1, Array2};
use positioned_io::ReadAt;
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use crate::unusable;

const FLOAT_BYTES: usize = size_of::<f32>();

pub struct Weights {
    path: PathBuf,
    file: File,
    tensors: Metadata,
    data_start: u64,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || -> std::result::Result<Self, Box<dyn std::error::Error>> {
            let mut file = File::open(path)?;
            let mut header_length = [0; 8];
            file.read_exact(&mut header_length)?;
            let header_length = u64::from_le_bytes(header_length);

            let header = std::io::BufReader::new((&file).take(header_length));
            let tensors: Metadata = serde_json::from_reader(header)?;
            let data_start = header_length.saturating_add(8);
            if data_start.checked_add(tensors.data_len() as u64) != Some(file.metadata()?.len()) {
                return Err("it is not as long as its header says".into());
            }
            Ok(Self {
                path: path.to_owned(),
                file,
                tensors,
                data_start,
            })
        };
        open().map_err(|cause| unusable(path, cause))
    }

    pub fn vector(&self, name: &str, length: usize) -> Result<Array1<f32>> {
        let tensor = self.tensor(name, &[length])?;
        Ok(self.floats(tensor, 0, length)?.into())
    }

    pub fn matrix(&self, name: &str, shape: [usize; 2]) -> Result<Array2<f32>> {
        let floats = self.floats(self.tensor(name, &shape)?, 0, shape[0] * shape[1])?;
        Array2::from_shape_vec(shape, floats).map_err(|cause| unusable(&self.path, cause))
    }

    pub fn row(&self, name: &str, shape: [usize; 2], row: usize) -> Result<Array1<f32>> {
        let (tensor, [rows, width]) = (self.tensor(name, &shape)?, shape);
        if row >= rows {
            return Err(unusable(&self.path, format!("{name} has no row {row}")));
        }
        Ok(self.floats(tensor, row * width, width)?.into())
    }

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<&TensorInfo> {
        let tensor = self.tensors.info(name);
        tensor
            .filter(|tensor| tensor.dtype == Dtype::F32 && tensor.shape == shape)
            .ok_or_else(|| {
                let lack = format!("it has no {name} of {shape:?} 32-bit floats");
                unusable(&self.path, lack)
            })
    }

    fn floats(&self, tensor: &TensorInfo, skipped: usize, count: usize) -> Result<Vec<f32>> {
        let start = self.data_start + (tensor.data_offsets.0 + skipped * FLOAT_BYTES) as u64;
        let mut bytes = vec![[0; FLOAT_BYTES]; count];
        self.file
            .read_exact_at(start, bytes.as_flattened_mut())
            .map_err(|cause| unusable(&self.path, cause))?;
        Ok(bytes.into_iter().map(f32::from_le_bytes).collect())
    }
}
